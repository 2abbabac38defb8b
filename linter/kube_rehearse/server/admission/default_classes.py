"""A new claim or Ingress that names no class gets the cluster's default one."""

from kube_rehearse.model.objects import CLAIM, STORAGE_CLASS, GroupKind, annotations_of
from kube_rehearse.model.references import INGRESS
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import dig_text, with_value
from kube_rehearse.server.admission.plugin import CREATE, Attempt, Plugin
from kube_rehearse.server.unknowns import known

_INGRESS_CLASS = ("networking.k8s.io", "IngressClass")
_DEFAULT_MARKS = {
    STORAGE_CLASS: (
        "storageclass.kubernetes.io/is-default-class",
        "storageclass.beta.kubernetes.io/is-default-class",
    ),
    _INGRESS_CLASS: ("ingressclass.kubernetes.io/is-default-class",),
}


def default_class(state: ClusterState, kind: GroupKind) -> str | None:
    """Of several, the newest. One with no time was made by this apply."""
    ages = {
        key.name: dig_text(body, "metadata", "creationTimestamp") or "now"
        for key, body in state.of_kind(kind).items()
        if any(annotations_of(body).get(mark) == "true" for mark in _DEFAULT_MARKS[kind])
    }
    return max(sorted(ages), key=ages.__getitem__, default=None)


def _plugin(kind: GroupKind, classes: GroupKind, field: str, annotation: str) -> Plugin:
    """`annotation` is the older way to name a class."""

    def admit(attempt: Attempt) -> None:
        is_named = known(attempt.body, "spec", field) is not None or annotation in annotations_of(
            attempt.body
        )
        if not is_named and (name := default_class(attempt.context.state, classes)):
            attempt.body = with_value(attempt.body, ("spec", field), name)

    return Plugin(f"Default{classes[1]}", admit, [kind], [CREATE], [classes], fills_in=True)


DEFAULT_STORAGE_CLASS = _plugin(
    CLAIM, STORAGE_CLASS, "storageClassName", "volume.beta.kubernetes.io/storage-class"
)
DEFAULT_INGRESS_CLASS = _plugin(INGRESS, _INGRESS_CLASS, "ingressClassName", "kubernetes.io/ingress.class")
