"""How Flux marks a Kustomization's objects, and which of them it may prune."""

from collections import Counter
from collections.abc import Iterator

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.metadata import managers_of, marked
from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.model.appliers import FLUX
from kube_rehearse.model.objects import ObjectId, annotations_of, id_of, labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.values import Json, dig, dig_maps, dig_text

MANAGER = FLUX.field_manager
PREFIX = "kustomize.toolkit.fluxcd.io/"
LEFT_ALONE = frozenset({"reconcile=disabled", "ssa=ignore"})
_NAME, _NAMESPACE = f"{PREFIX}name", f"{PREFIX}namespace"


def marks_of(*bodies: Json | None) -> set[str]:
    """Such as `ssa=merge`. Flux takes each as a label or as an annotation, with the value in any case."""
    return {
        f"{key[len(PREFIX) :]}={str(value).lower()}"
        for body in bodies
        if body is not None
        for entries in (labels_of(body), annotations_of(body))
        for key, value in entries.items()
        if key.startswith(PREFIX)
    }


class Owner:
    """The Kustomization. What the command line does not say of it is read off the input's live objects."""

    def __init__(self, replay: Replay, wanted: list[ObjectId]) -> None:
        self._state, self._application = replay.server.state, replay.application
        name = dig_text(replay.application, "metadata", "name") or replay.options.release
        owners = filter(None, (_owner_of(self._state.get(object_id)) for object_id in wanted))
        seen = Counter(owner for owner in owners if not name or owner[1] == name)
        usual = max(seen, key=seen.__getitem__, default=("flux-system", "unnamed"))
        self._is_named = bool(name)
        self._id = (dig_text(replay.application, "metadata", "namespace") or usual[0], name or usual[1])

    def stamp(self, body: Json, object_id: ObjectId) -> Json:
        namespace, name = self._id if self._is_named else _owner_of(self._state.get(object_id)) or self._id
        return with_metadata(body, "labels", {_NAME: name, _NAMESPACE: namespace})

    def rivals(self, object_id: ObjectId) -> tuple[Refusal, ...]:
        """Flux takes an object from another Kustomization without a word."""
        owner = _owner_of(self._state.get(object_id)) if self._is_named else None
        if owner is None or owner == self._id:
            return ()
        party = "/".join(owner)
        message = f"is tracked by the Kustomization {party}"
        return (Refusal(Reason.SHARED, (), message, force=Force.TOLERATED, party=party),)

    def applied(self) -> Iterator[tuple[ObjectId, Json]]:
        """The objects of the last apply that still have its labels."""
        inventory = self._inventory()
        for object_id, live in marked(self._state, _owners_of, self._id):
            if _is_own_write(live) if inventory is None else _inventory_id(object_id) in inventory:
                yield object_id, live

    def _inventory(self) -> set[str] | None:
        live = self._state.get(id_of(self._application)) if self._application else None
        if dig(live, "status", "inventory") is None:
            return None
        entries = dig_maps(live, "status", "inventory", "entries")
        return {dig_text(entry, "id").replace(":", "__") for entry in entries}


def _owner_of(live: Json | None) -> tuple[str, str] | None:
    labels = labels_of(live)
    return (dig_text(labels, _NAMESPACE), dig_text(labels, _NAME)) if _NAME in labels else None


def _owners_of(live: Json) -> list[tuple[str, str]]:
    return [owner] if (owner := _owner_of(live)) else []


def _inventory_id(object_id: ObjectId) -> str:
    group, kind, namespace, name = object_id
    return f"{namespace or ''}_{name.replace(':', '__')}_{group}_{kind}"


def _is_own_write(live: Json) -> bool:
    """Controllers copy labels to what they derive, as from a Service to its Endpoints."""
    if managers := managers_of(live):
        return MANAGER in managers
    return not dig(live, "metadata", "ownerReferences") and live.get("kind") != "Endpoints"
