"""kubectl's ApplySets: a parent object lists the members' kinds, and each member has the set's label."""

import base64

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, GroupKind, ObjectId, annotations_of
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_text

ID_LABEL = "applyset.kubernetes.io/id"
MEMBER_LABEL = "applyset.kubernetes.io/part-of"
TOOLING = "applyset.kubernetes.io/tooling"
KINDS = "applyset.kubernetes.io/contains-group-kinds"
NAMESPACES = "applyset.kubernetes.io/additional-namespaces"

_PARENT_KINDS = {
    "": SECRET,
    "secret": SECRET,
    "secrets": SECRET,
    "configmap": CONFIG_MAP,
    "configmaps": CONFIG_MAP,
}


def parent_of(options: ApplyOptions) -> ObjectId:
    resource, _, name = (options.applyset or "").rpartition("/")
    kind = _PARENT_KINDS.get(resource.lower())
    if kind is None or not name:
        raise CannotRunError(
            f"--applyset={options.applyset} cannot be rehearsed: give NAME, secret/NAME or configmap/NAME"
        )
    if not options.namespace:
        raise CannotRunError("kubectl would refuse these flags: --applyset needs -n for its parent object")
    return ObjectId(*kind, options.namespace, name)


def applyset_id(parent: ObjectId) -> str:
    import hashlib

    digest = hashlib.sha256(
        f"{parent.name}.{parent.namespace}.{parent.kind}.{parent.group}".encode()
    ).digest()
    return f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"


def listed_kinds(parent: Json | None) -> set[GroupKind]:
    names = filter(None, dig_text(annotations_of(parent), KINDS).split(","))
    return {(group, kind) for kind, _, group in (name.partition(".") for name in names)}
