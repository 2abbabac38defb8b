"""Deployments, StatefulSets, DaemonSets and ReplicaSets."""

from kube_rehearse_schemas.groups import Defaults, Gated

DEFAULTS: Defaults = {
    "DeploymentSpec": {"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600},
    "DeploymentStrategy": {"type": "RollingUpdate"},
    "StatefulSetSpec": {
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "podManagementPolicy": "OrderedReady",
        "persistentVolumeClaimRetentionPolicy": {},
    },
    "StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
    "DaemonSetSpec": {"revisionHistoryLimit": 10},
    "DaemonSetUpdateStrategy": {"type": "RollingUpdate"},
    "ReplicaSetSpec": {"replicas": 1},
}

GATED: Gated = {
    "StatefulSetSpec": {"ordinals": (1, 27), "persistentVolumeClaimRetentionPolicy": (1, 27)},
    "RollingUpdateStatefulSetStrategy": {"maxUnavailable": (1, 35)},
}
