"""ObjectMeta, which built-in kinds and custom resources share."""

from kube_rehearse.model.objects import LAST_APPLIED, metadata_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json, Unknown, dig_list, with_value
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import all_of, byte_length, each, holds, shape
from kube_rehearse.server.builtin.decoding import decode_as
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.context import Context
from kube_rehearse.server.unknowns import unless_unknown
from kube_rehearse_schemas.openapi import OBJECT_META, named_schema

ANNOTATIONS_LIMIT = 256 * 1024

_SERVER_SET = (
    "creationTimestamp",
    "generation",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "selfLink",
)
_PRECONDITIONS = ("uid", "resourceVersion")
_SETTLED_BY_THE_SERVER = frozenset((*_SERVER_SET, *_PRECONDITIONS, "ownerReferences"))
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")
_LONGEST_GENERATED_PREFIX = 58


def check_annotation_map(annotations: Json, path: FieldPath, review: Review) -> None:
    size = 0
    for key, text in annotations.items():
        size += len(key) + len(text) if key.isascii() and text.isascii() else byte_length(key + text)
        if key != LAST_APPLIED and "${" not in key:
            formats.ANNOTATION_KEY(key, (*path, key), review)
    if size > ANNOTATIONS_LIMIT:
        message = f"must be at most {ANNOTATIONS_LIMIT} bytes in all, and would be {size}"
        review.add(Refusal(Reason.TOO_LARGE, path, message))


_OWNER = shape(
    {"apiVersion": holds(lambda text: text.count("/") < 2 and text[-1] != "/", "must name a version")},
    holds(
        lambda owner: (owner.get("apiVersion"), owner.get("kind")) != ("v1", "Event"), "cannot be an Event"
    ),
    required=("apiVersion", "kind", "name", "uid"),
)
_OWNERS = each(
    _OWNER,
    holds(
        lambda owners: sum(owner.get("controller") is True for owner in owners) < 2,
        "can have only one controller",
    ),
)
_FINALIZERS = each(
    formats.QUALIFIED_NAME,
    holds(
        lambda names: "orphan" not in names or "foregroundDeletion" not in names,
        "cannot have both orphan and foregroundDeletion",
    ),
)
FINALIZER_HAS_DOMAIN = holds(
    lambda name: "/" in name or name in _STANDARD_FINALIZERS, "must have a domain, as in example.com/cleanup"
)
_FIELDS = {
    "namespace": formats.DNS_LABEL,
    "labels": formats.LABELS,
    "annotations": check_annotation_map,
    "ownerReferences": _OWNERS,
}
_METADATA = shape({**_FIELDS, "finalizers": _FINALIZERS})
_STRICT_METADATA = shape({**_FIELDS, "finalizers": all_of(_FINALIZERS, each(FINALIZER_HAS_DOMAIN))})


def decode_metadata(
    metadata: Json, context: Context, path: FieldPath = ("metadata",)
) -> tuple[Json, list[Refusal]]:
    return decode_as(
        named_schema(context.version, OBJECT_META), metadata, context.version, None, path, context
    )


def prepare_metadata(new: Json, old: Json | None) -> Json:
    """The object with what the server sets in its metadata kept or, on a create, cleared.

    A uid or resourceVersion that differs from the stored one stays, for `check_metadata` to refuse.
    """
    metadata = metadata_of(new)
    if old is None and _SETTLED_BY_THE_SERVER.isdisjoint(metadata):
        return {**new, "metadata": metadata}
    metadata, stored = dict(metadata), metadata_of(old)
    for key in _SERVER_SET:
        if stored.get(key) is not None:
            metadata[key] = stored[key]
        elif key in metadata and (old is None or not key.startswith("deletion")):
            del metadata[key]
    for key in _PRECONDITIONS:
        if not stored.get(key):
            metadata.pop(key, None)
        elif metadata.get(key, "0") == "0":
            metadata[key] = stored[key]
    if isinstance(owners := metadata.get("ownerReferences"), list) and len(owners) > 1:
        metadata["ownerReferences"] = list({repr(owner): owner for owner in owners}.values())
    return {**new, "metadata": metadata}


def with_finalizer(body: Json, finalizer: str) -> Json:
    present = dig_list(body, "metadata", "finalizers")
    return (
        body if finalizer in present else with_value(body, ("metadata", "finalizers"), [*present, finalizer])
    )


def check_metadata(
    new: Json, old: Json | None, context: Context, name: Check = formats.DNS_SUBDOMAIN
) -> list[Refusal]:
    """The checks that every object gets. Its metadata must have been decoded."""
    review = Review(new, old, context)
    unless_unknown(context, review_metadata, review, name, True)
    return review.refusals


def review_metadata(review: Review, name: Check, plain_finalizers: bool) -> None:
    metadata = metadata_of(review.new)
    (_METADATA if plain_finalizers else _STRICT_METADATA)(metadata, ("metadata",), review)
    # An object of a base was never checked, and with a bad name it never came to exist.
    if review.old is None or review.context.state.basis is Basis.BASE:
        _check_name(metadata, name, review)
    if review.old is not None:
        _check_update(metadata, metadata_of(review.old), review)


def _check_name(metadata: Json, check: Check, review: Review) -> None:
    name, prefix = metadata.get("name"), metadata.get("generateName")
    if prefix and not isinstance(prefix, Unknown):
        faults = len(review.refusals)
        formats.as_prefix(check)(prefix, ("metadata", "generateName"), review)
        if not name and len(review.refusals) == faults:
            check(f"{prefix[:_LONGEST_GENERATED_PREFIX]}xxxxx", ("metadata", "generateName"), review)
    if name and not isinstance(name, Unknown):
        check(name, ("metadata", "name"), review)
    elif not name and not prefix:
        review.require(("metadata", "name"))


def _check_update(metadata: Json, stored: Json, review: Review) -> None:
    uid, version = metadata.get("uid"), metadata.get("resourceVersion")
    if uid and uid != stored.get("uid") and not isinstance(uid, Unknown):
        review.refuse_change(("metadata", "uid"), "belongs to another object of this name; leave it out")
    if version and version != stored.get("resourceVersion"):
        path, message = ("metadata", "resourceVersion"), "is not the stored object's; leave it out"
        is_newer = int(version) > int(stored["resourceVersion"]) if _are_numbers(version, stored) else False
        in_doubt = is_newer and review.context.state.basis is not Basis.LIVE
        review.refuse(path, message, only_if="the manifest is newer than the state" if in_doubt else "")
    for key in ("deletionTimestamp", "deletionGracePeriodSeconds"):
        if key in metadata and stored.get(key) is None:
            review.refuse_change(("metadata", key), "is set only by deleting the object")
    if stored.get("deletionTimestamp"):
        for index, finalizer in enumerate(dig_list(metadata, "finalizers")):
            if finalizer not in dig_list(stored, "finalizers"):
                review.refuse(
                    ("metadata", "finalizers", index), "cannot be added while the object is being deleted"
                )


def _are_numbers(version: str, stored: Json) -> bool:
    return all(text.isdecimal() and len(text) < 30 for text in (version, str(stored.get("resourceVersion"))))
