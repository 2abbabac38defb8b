"""The labels and annotations that controllers read and add."""

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.model.objects import ObjectId, annotations_of, id_of
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json, dig_maps, dig_text


def stamped(body: Json, field: str, entries: Json) -> Json:
    """With more `labels` or `annotations`. A field of the wrong type is left for the server to refuse."""
    metadata = body.get("metadata")
    if not entries or not isinstance(metadata, dict) or not isinstance(metadata.get(field), dict | None):
        return body
    return {**body, "metadata": {**metadata, field: {**(metadata.get(field) or {}), **entries}}}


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


def note_unlisted(replay: Replay) -> None:
    """Pruning finds only what the state holds."""
    state, application = replay.server.state, replay.application
    if application is None or state.complete or state.basis is Basis.BASE:
        return
    if state.basis is not Basis.LIVE or state.get(id_of(application)) is None:
        what = "what would be pruned, as the state may lack some of its objects"
        replay.server.note_unchecked(what, id_of(application))
