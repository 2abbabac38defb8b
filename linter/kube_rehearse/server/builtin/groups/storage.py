"""StorageClasses, CSI drivers and classes of volume attributes."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    all_of,
    at_least,
    at_most_items,
    between,
    each,
    entries,
    holds,
    one_of,
    shape,
    unique,
)
from kube_rehearse.server.builtin.empty_maps import refuse_if_changed, without_empty
from kube_rehearse.server.builtin.metadata import with_finalizer
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import immutable
from kube_rehearse.server.context import Context


def _terms_differ(terms: list[Json], path: FieldPath, review: Review) -> None:
    meanings = [
        frozenset(
            (label["key"], frozenset(label.get("values", ())))
            for label in term.get("matchLabelExpressions", ())
        )
        for term in terms
    ]
    unique()(meanings, path, review)


def _audiences_differ(requests: list[Json], path: FieldPath, review: Review) -> None:
    unique()([request["audience"] for request in requests], path, review)


def _prepare_class(new: Json, old: Json | None, _context: Context) -> Json:
    return new if old else without_empty(new, "parameters")


def _keeps_parameters(_new: Json, _old: Json, review: Review) -> None:
    refuse_if_changed("parameters", "cannot be changed", review)


def _protect(new: Json, old: Json | None, _context: Context) -> Json:
    return new if old else with_finalizer(new, "kubernetes.io/vac-protection")


_PROVISIONER = holds(
    lambda name: formats.is_qualified_name(name.lower()), "must be a name such as disk.example.com"
)
_PARAMETERS = all_of(entries(holds(bool, "must have a key")), at_most_items(512))
_LABEL = shape({"key": formats.QUALIFIED_NAME, "values": unique()}, required=("key", "values"))
_TERM = shape({"matchLabelExpressions": each(_LABEL, unique("key"))}, required=("matchLabelExpressions",))
_CLASS = shape(
    {
        "provisioner": _PROVISIONER,
        "parameters": _PARAMETERS,
        "reclaimPolicy": one_of("Delete", "Retain", ""),
        "volumeBindingMode": one_of("Immediate", "WaitForFirstConsumer"),
        "allowedTopologies": each(_TERM, _terms_differ),
    },
    required=("provisioner",),
)
_DRIVER = shape(
    {
        "fsGroupPolicy": one_of("ReadWriteOnceWithFSType", "File", "None"),
        "volumeLifecycleModes": each(one_of("Persistent", "Ephemeral")),
        "tokenRequests": each(shape({"expirationSeconds": between(600, 2**32)}), _audiences_differ),
        "nodeAllocatableUpdatePeriodSeconds": at_least(10),
    }
)
_ATTRIBUTES = {"driverName": _PROVISIONER, "parameters": _PARAMETERS}

KINDS = {
    "StorageClass": Kind(
        check=_CLASS,
        update=[immutable("provisioner", "reclaimPolicy", "volumeBindingMode"), _keeps_parameters],
        prepare=_prepare_class,
    ),
    "CSIDriver": Kind(
        check=shape({"spec": _DRIVER}),
        update=[
            immutable("spec.attachRequired", "spec.volumeLifecycleModes"),
            immutable("spec.fsGroupPolicy", "spec.podInfoOnMount", before=(1, 30)),
        ],
    ),
    "VolumeAttributesClass": Kind(
        check=shape(_ATTRIBUTES, required=_ATTRIBUTES), update=[immutable(*_ATTRIBUTES)], prepare=_protect
    ),
    "VolumeAttachment": Kind(update=[immutable("spec")]),
    "CSIStorageCapacity": Kind(update=[immutable("storageClassName", "nodeTopology")]),
}
