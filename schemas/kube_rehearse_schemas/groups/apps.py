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
    # 1.35.0 to 1.35.3 had it on; there the stored object shows that, if it has the field.
    "RollingUpdateStatefulSetStrategy": {"maxUnavailable": (1, 37)},
}
