"""How Argo CD marks an Application's objects, and finds them again."""

from collections import Counter
from collections.abc import Iterator

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.metadata import managers_of, stamped
from kube_rehearse.model.objects import CRD, ObjectId, annotations_of, labels_of
from kube_rehearse.model.values import Json, dig_text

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
        annotated = any(TRACKING_ID in annotations_of(body) for body in live)
        self._by_label = not annotated and any(map(_labelled_owner, live))
        seen = Counter(filter(None, map(self._owner, live)))
        given = dig_text(replay.application, "metadata", "name") or replay.options.release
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
            body = stamped(body, "labels", {INSTANCE_LABEL: name})
        if self._by_label:
            return body
        group, kind, namespace, object_name = object_id
        marks = {TRACKING_ID: f"{name}:{group}/{kind}:{namespace or self._namespace}/{object_name}"}
        if installation := dig_text(annotations_of(live), INSTALLATION_ID):
            marks[INSTALLATION_ID] = installation
        return stamped(body, "annotations", marks)

    def other_owner(self, object_id: ObjectId) -> str:
        """The other Application that tracks an object, if there is one."""
        owner = self._owner(self._state.get(object_id)) if self._is_named else ""
        return "" if owner in self._names else owner

    def tracked(self) -> Iterator[tuple[ObjectId, Json]]:
        for objects in self._state.kinds.values():
            for object_id, live in objects.items():
                if self._owner(live) in self._names and (self._by_label or _names_itself(object_id, live)):
                    yield object_id, live

    def _owner(self, live: Json | None) -> str:
        if self._by_label:
            return _labelled_owner(live)
        return dig_text(annotations_of(live), TRACKING_ID).partition(":")[0]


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
