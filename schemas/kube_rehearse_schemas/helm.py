"""Helm's own tables."""

_HELM3_ORDER = (
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
)

INSTALL_ORDER: dict[int, tuple[str, ...]] = {
    3: _HELM3_ORDER,
    4: (*_HELM3_ORDER, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
}
"""By Helm's major version. Kinds that are not listed come last, in alphabetical order."""

HOOK_EVENTS = frozenset(
    {f"{when}-{what}" for when in ("pre", "post") for what in ("install", "upgrade", "rollback", "delete")}
    | {"test", "test-success"}
)
"""Helm 3 and 4 drop a document that names any other event."""
