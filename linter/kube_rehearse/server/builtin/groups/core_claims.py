"""PersistentVolumeClaims."""

from kube_rehearse.model.objects import CLAIM, STORAGE_CLASS, ObjectId, annotations_of
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import (
    Json,
    Unknown,
    dig,
    dig_map,
    holds_unknown,
    without,
)
from kube_rehearse.server.builtin import quantities
from kube_rehearse.server.builtin.checks import shape
from kube_rehearse.server.builtin.metadata import with_finalizer
from kube_rehearse.server.builtin.pods.claims import CLAIM_SPEC
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import changed, differences, differs
from kube_rehearse.server.context import Context

_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"
_FIRST_SOURCES = (CLAIM, ("snapshot.storage.k8s.io", "VolumeSnapshot"))
_SIZE = ("spec", "resources", "requests", "storage")
_ATTRIBUTES = ("spec", "volumeAttributesClassName")
_CLASS = ("spec", "storageClassName")
_VOLUME = ("spec", "volumeName")


def _prepare(new: Json, old: Json | None, context: Context) -> Json:
    new = {**new, "spec": _with_both_sources(new["spec"], dig_map(old, "spec"))}
    if old is not None:
        return new
    return with_finalizer({**new, "status": {"phase": "Pending"}}, "kubernetes.io/pvc-protection")


def _with_both_sources(spec: Json, stored: Json) -> Json:
    """Each of the two fields fills the other. A source that only one of them can hold is dropped."""
    if dig(spec, "dataSourceRef", "namespace"):
        return (
            spec if "dataSourceRef" in stored else _with_both_sources(without(spec, "dataSourceRef"), stored)
        )
    if source := spec.get("dataSourceRef"):
        return {"dataSource": source if holds_unknown(source) else without(source, "namespace"), **spec}
    if source := spec.get("dataSource"):
        is_kept = "dataSource" in stored or _is_first_source(source, if_unknown=not stored)
        return {**spec, "dataSourceRef": source} if is_kept else without(spec, "dataSource")
    return spec


def _is_first_source(source: Json, *, if_unknown: bool) -> bool:
    if isinstance(source, Unknown) or holds_unknown([source.get("apiGroup"), source["kind"]]):
        return if_unknown
    return (source.get("apiGroup", ""), source["kind"]) in _FIRST_SOURCES


def _class_of(claim: Json) -> str | None:
    name: str | None = annotations_of(claim).get(_CLASS_ANNOTATION, dig(claim, *_CLASS))
    return name


def _is_bound(old: Json, review: Review) -> bool:
    """A state that lacks the status leaves it open, and then nothing is refused for it."""
    return review.context.state.basis is Basis.BASE or dig(old, "status", "phase") in ("Bound", None)


def _keeps_spec(new: Json, old: Json, review: Review) -> None:
    stored = _with_both_sources(old["spec"], old["spec"])
    for path, before, after in differences(stored, new["spec"], ("spec",)):
        if path in (_SIZE, _ATTRIBUTES):
            if not _is_bound(old, review):
                review.refuse_change(path, "cannot be changed until the claim is bound")
        elif before is None and (path == _VOLUME or (path == _CLASS and _may_name_class(after, old, review))):
            if caveat := review.from_base(f"the cluster has given the claim another {path[-1]}"):
                review.refuse_change(path, only_if=caveat)
        else:
            review.refuse_change(path)


def _may_name_class(name: str, old: Json, review: Review) -> bool:
    annotated = annotations_of(old).get(_CLASS_ANNOTATION)
    return review.version >= (1, 26) if annotated is None else not differs(annotated, name)


def _keeps_class_annotation(new: Json, old: Json, review: Review) -> None:
    before, after = (annotations_of(claim).get(_CLASS_ANNOTATION, "") for claim in (old, new))
    moves_to_field = not after and dig(old, *_CLASS) is None and dig(new, *_CLASS) == before
    if differs(before, after) and not moves_to_field:
        review.refuse_change(("metadata", "annotations", _CLASS_ANNOTATION))


def _keeps_attributes_class(new: Json, old: Json, review: Review) -> None:
    if dig(old, *_ATTRIBUTES) is not None and not dig(new, *_ATTRIBUTES) and changed(_ATTRIBUTES, review):
        caveat = review.from_base("the class has been applied to the volume")
        if caveat or dig(old, "status", "currentVolumeAttributesClassName"):
            review.refuse_change(_ATTRIBUTES, "cannot be removed once it is in effect", only_if=caveat)


def _may_resize(new: Json, old: Json, review: Review) -> None:
    before, after = (quantities.parse(dig(claim, *_SIZE)) for claim in (old, new))
    if before is None or after is None or before == after or not _is_bound(old, review):
        return
    if after > before:
        _class_expands(_class_of(old), review)
    elif review.version < (1, 32):
        review.refuse_change(_SIZE, "cannot be made smaller")
    else:
        caveat = review.from_base("the volume has reached the size that was asked for")
        if caveat or after <= (quantities.parse(dig(old, "status", "capacity", "storage")) or 0):
            review.refuse_change(
                _SIZE, "can be made smaller only while more than the volume's size", only_if=caveat
            )


def _class_expands(name: str | None, review: Review) -> None:
    context = review.context
    class_id = ObjectId(*STORAGE_CLASS, None, name or "")
    found, from_base = context.state.get(class_id), context.state.basis is Basis.BASE
    if found is not None:
        if not found.get("allowVolumeExpansion"):
            review.refuse_change(_SIZE, f"cannot grow, as {class_id} does not set allowVolumeExpansion")
    elif name == "" or (name is None and not from_base):
        review.refuse_change(_SIZE, "cannot grow, as the claim has no StorageClass")
    elif not from_base and not isinstance(name, Unknown) and context.state.lacks(class_id):
        review.refuse_change(_SIZE, f"cannot grow, as {class_id} does not exist")
    else:
        context.unchecked("whether the claim's StorageClass lets it grow", context.id)


KINDS = {
    "PersistentVolumeClaim": Kind(
        check=shape({"spec": CLAIM_SPEC}),
        update=[_keeps_spec, _keeps_class_annotation, _keeps_attributes_class, _may_resize],
        prepare=_prepare,
    )
}
