"""The labels and annotations by which controllers know their objects."""

from collections.abc import Iterator

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.model.object_table import IndexKeys
from kube_rehearse.model.objects import ObjectId, annotations_of, id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Json, dig_maps, dig_text


def listed(body: Json | None, annotation: str) -> list[str]:
    """The items of a comma-separated annotation."""
    text = dig_text(annotations_of(body), annotation)
    return [item.strip() for item in text.split(",") if item.strip()] if text else []


def managers_of(body: Json | None) -> set[str]:
    return {dig_text(entry, "manager") for entry in dig_maps(body, "metadata", "managedFields")}


def settled_id(replay: Replay, body: Json, namespace: str) -> ObjectId:
    """The identity that an object will have, worked out before its kind may be served."""
    group, kind, stated, name = id_of(body)
    resource = replay.server.catalog.map(body["apiVersion"], kind).resource
    namespaced = resource is None or resource.namespaced
    return ObjectId(group, kind, (stated or namespace) if namespaced else None, name)


def is_without_namespace(replay: Replay, body: Json) -> bool:
    """Whether an object names no namespace and surely needs one: the scope of an unknown kind is a guess."""
    if id_of(body).namespace:
        return False
    resource = replay.server.catalog.map(body["apiVersion"], body["kind"]).resource
    return resource is not None and resource.namespaced and bool(resource.crd or resource.is_builtin)


def marked(state: ClusterState, marks_of: IndexKeys, mark: object) -> Iterator[tuple[ObjectId, Json]]:
    """The objects of every kind that have a tracking mark."""
    for group_kind in state.table.group_kinds():
        for object_id in list(state.holders(group_kind, marks_of, mark)):
            if (live := state.get(object_id)) is not None:
                yield object_id, live


def note_unlisted(replay: Replay) -> None:
    """Pruning finds only what the state holds."""
    state, application = replay.server.state, replay.application
    if application is None or state.complete or state.basis is Basis.BASE:
        return
    if state.basis is not Basis.LIVE or state.get(id_of(application)) is None:
        what = "what would be pruned, as the state may lack some of its objects"
        replay.server.note_unchecked(what, id_of(application))
