"""The resources that limits and quotas know by name, and those that each scope of a quota tracks."""

CONTAINER_RESOURCES = frozenset({"cpu", "memory", "ephemeral-storage"})
COUNTED_RESOURCES = frozenset(
    {
        "configmaps",
        "persistentvolumeclaims",
        "pods",
        "replicationcontrollers",
        "resourcequotas",
        "secrets",
        "services",
        "services.loadbalancers",
        "services.nodeports",
    }
)
_SIDES = ("", "requests.", "limits.")
QUOTA_RESOURCES = (
    COUNTED_RESOURCES
    | {side + name for side in _SIDES for name in CONTAINER_RESOURCES}
    | {"requests.storage"}
)

_OF_PODS = frozenset({"pods", *(side + name for side in _SIDES for name in ("cpu", "memory"))})
TRACKED_BY_SCOPE = {
    "BestEffort": frozenset({"pods"}),
    "NotBestEffort": _OF_PODS,
    "Terminating": _OF_PODS,
    "NotTerminating": _OF_PODS,
    "PriorityClass": _OF_PODS,
    "CrossNamespacePodAffinity": _OF_PODS,
    "VolumeAttributesClass": frozenset({"persistentvolumeclaims", "requests.storage"}),
}
SCOPES_WITHOUT_VALUES = TRACKED_BY_SCOPE.keys() - {"PriorityClass", "VolumeAttributesClass"}
