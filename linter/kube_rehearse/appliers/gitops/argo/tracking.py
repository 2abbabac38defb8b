"""How Argo CD marks an Application's objects, and finds them again."""

from collections import Counter
from collections.abc import Iterator

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.metadata import managers_of, marked
from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.model.objects import CRD, ObjectId, annotations_of, labels_of
from kube_rehearse.model.values import Json, dig, dig_text

TRACKING_ID = "argocd.argoproj.io/tracking-id"
INSTALLATION_ID = "argocd.argoproj.io/installation-id"
INSTANCE_LABEL = "app.kubernetes.io/instance"
_MANAGERS = frozenset({"argocd-controller", "argocd-application-controller"})


class Tracking:
    """The method is set outside the Application, so it is read off the live objects of the input."""

    def __init__(self, replay: Replay, namespace: str, wanted: list[ObjectId]) -> None:
        self._state = replay.server.state
        self._namespace = namespace
        live = [body for body in map(self._state.get, wanted) if body is not None]
        given = dig_text(replay.application, "metadata", "name") or replay.options.release
        if given and not live:
            live = [body for _, body in marked(self._state, _labelled_owners, given)]
        annotated = any(TRACKING_ID in annotations_of(body) for body in live)
        self._by_label = not annotated and any(map(_labelled_owner, live))
        seen = Counter(filter(None, map(self._owner, live)))
        self._is_named = bool(given)
        # Outside Argo CD's own namespace, an Application goes by `namespace_name`.
        qualified = f"{dig_text(replay.application, 'metadata', 'namespace')}_{given}"
        if given:
            self._names = (qualified, given) if qualified in seen else (given, qualified)
        else:
            self._names = (max(seen, key=seen.__getitem__, default="unnamed"),) * 2

    def stamp(self, body: Json, object_id: ObjectId) -> Json:
        if object_id.group_kind == CRD:
            return body
        live = self._state.get(object_id)
        name = self._names[0] if self._is_named else self._owner(live) or self._names[0]
        labelled_too = _labelled_owner(live) == name and INSTANCE_LABEL not in labels_of(body)
        if self._by_label or labelled_too:
            body = with_metadata(body, "labels", {INSTANCE_LABEL: name})
        if self._by_label:
            return body
        group, kind, namespace, object_name = object_id
        marks = {TRACKING_ID: f"{name}:{group}/{kind}:{namespace or self._namespace}/{object_name}"}
        if installation := dig_text(annotations_of(live), INSTALLATION_ID):
            marks[INSTALLATION_ID] = installation
        return with_metadata(body, "annotations", marks)

    def other_owner(self, object_id: ObjectId) -> str:
        """The other Application that tracks an object, if there is one."""
        owner = self._owner(self._state.get(object_id)) if self._is_named else ""
        return "" if owner in self._names else owner

    def tracked(self) -> Iterator[tuple[ObjectId, Json]]:
        """Argo CD does not look for the Application's mark on an object that has an owner."""
        marks_of = _labelled_owners if self._by_label else _annotated_owners
        for name in dict.fromkeys(self._names):
            for object_id, live in marked(self._state, marks_of, name):
                is_own = self._by_label or _names_itself(object_id, live)
                if is_own and not dig(live, "metadata", "ownerReferences"):
                    yield object_id, live

    def _owner(self, live: Json | None) -> str:
        return _labelled_owner(live) if self._by_label else _annotated_owner(live)


def _annotated_owner(live: Json | None) -> str:
    return dig_text(annotations_of(live), TRACKING_ID).partition(":")[0]


def _annotated_owners(live: Json) -> list[str]:
    return [owner] if (owner := _annotated_owner(live)) else []


def _labelled_owners(live: Json) -> list[str]:
    return [owner] if (owner := _labelled_owner(live)) else []


def _labelled_owner(live: Json | None) -> str:
    """Charts set the same label and controllers copy it, so it counts only where Argo CD has written."""
    name = dig_text(labels_of(live), INSTANCE_LABEL)
    return name if name and managers_of(live) & _MANAGERS else ""


def _names_itself(object_id: ObjectId, live: Json) -> bool:
    """An annotation that a controller copied from another object does not count."""
    kind, _, place = dig_text(annotations_of(live), TRACKING_ID).partition(":")[2].partition(":")
    namespace, _, name = place.partition("/")
    same_kind = kind == f"{object_id.group}/{object_id.kind}"
    return same_kind and name == object_id.name and object_id.namespace in (None, namespace)
