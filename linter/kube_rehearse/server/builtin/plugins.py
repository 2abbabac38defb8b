"""What the standard admission plugins add to a new object."""

from kube_rehearse.model.objects import GroupKind, annotations_of
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_text, with_value


def default_class(state: ClusterState, kind: GroupKind, *annotations: str) -> str | None:
    """Of several, the newest. One with no time was made by this apply."""
    marked = {
        key.name: dig_text(body, "metadata", "creationTimestamp") or "now"
        for key, body in state.of_kind(kind).items()
        if any(annotations_of(body).get(annotation) == "true" for annotation in annotations)
    }
    return max(sorted(marked), key=marked.__getitem__, default=None)


def with_finalizer(body: Json, finalizer: str) -> Json:
    present = dig_list(body, "metadata", "finalizers")
    return (
        body if finalizer in present else with_value(body, ("metadata", "finalizers"), [*present, finalizer])
    )
