"""Goes with its last caller."""

from kube_rehearse.model.objects import GroupKind
from kube_rehearse.model.state import ClusterState
from kube_rehearse.server.admission import default_classes


def default_class(state: ClusterState, kind: GroupKind, *_: str) -> str | None:
    return default_classes.default_class(state, kind)
