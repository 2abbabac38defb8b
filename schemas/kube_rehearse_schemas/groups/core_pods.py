"""Pods, their templates and their volumes."""

from kube_rehearse_schemas.groups import NEVER, Defaults, Gated

_FILE_MODE = {"defaultMode": 0o644}
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}

DEFAULTS: Defaults = {
    "PodSpec": {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    },
    "Container": _CONTAINER,
    "EphemeralContainer": _CONTAINER,
    "ContainerPort": {"protocol": "TCP"},
    "Probe": {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3},
    "HTTPGetAction": {"path": "/", "scheme": "HTTP"},
    "GRPCAction": {"service": ""},
    "ObjectFieldSelector": {"apiVersion": "v1"},
    "FileKeySelector": {"optional": False},
    "ConfigMapVolumeSource": _FILE_MODE,
    "DownwardAPIVolumeSource": _FILE_MODE,
    "ProjectedVolumeSource": _FILE_MODE,
    "SecretVolumeSource": _FILE_MODE,
    "ServiceAccountTokenProjection": {"expirationSeconds": 3600},
    "HostPathVolumeSource": {"type": ""},
    "ISCSIVolumeSource": {"iscsiInterface": "default"},
    "RBDVolumeSource": {"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"},
    "ScaleIOVolumeSource": {"storageMode": "ThinProvisioned", "fsType": "xfs"},
    "AzureDiskVolumeSource": {
        "cachingMode": "ReadWrite",
        "kind": "Shared",
        "fsType": "ext4",
        "readOnly": False,
    },
    "PersistentVolumeClaimSpec": {"volumeMode": "Filesystem"},
    "ReplicationControllerSpec": {"replicas": 1},
}

_CONTAINER_GATES = {"restartPolicy": (1, 29), "resizePolicy": (1, 33), "restartPolicyRules": (1, 35)}
_FILE_OWNER = {"user": NEVER, "defaultUser": NEVER}

GATED: Gated = {
    "PodSpec": {
        "schedulingGates": (1, 27),
        "hostUsers": (1, 33),
        "resourceClaims": (1, 34),
        "resources": (1, 34),
        "hostnameOverride": (1, 35),
        "evictionResponders": NEVER,
        "schedulingGroup": NEVER,
        "workloadRef": NEVER,
    },
    "Container": _CONTAINER_GATES,
    "EphemeralContainer": _CONTAINER_GATES,
    "ResourceRequirements": {"claims": (1, 34)},
    "EnvVarSource": {"fileKeyRef": (1, 35)},
    "LifecycleHandler": {"sleep": (1, 30)},
    "GRPCAction": {"mode": NEVER},
    "HTTPGetAction": {"protocol": NEVER},
    "PodSecurityContext": {"supplementalGroupsPolicy": (1, 33), "seLinuxChangePolicy": (1, 33)},
    "PodAffinityTerm": {"matchLabelKeys": (1, 31), "mismatchLabelKeys": (1, 31)},
    "TopologySpreadConstraint": {
        "nodeAffinityPolicy": (1, 26),
        "nodeTaintsPolicy": (1, 26),
        "matchLabelKeys": (1, 27),
        "minDomains": (1, 27),
    },
    "VolumeMount": {"recursiveReadOnly": (1, 31), "bindMountOptions": NEVER},
    "VolumeProjection": {"clusterTrustBundle": (1, 37), "podCertificate": (1, 37)},
    "EmptyDirVolumeSource": {"mode": NEVER},
    "ClusterTrustBundleProjection": _FILE_OWNER,
    "ConfigMapVolumeSource": _FILE_OWNER,
    "DownwardAPIVolumeFile": _FILE_OWNER,
    "DownwardAPIVolumeSource": _FILE_OWNER,
    "KeyToPath": _FILE_OWNER,
    "PodCertificateProjection": _FILE_OWNER,
    "ProjectedVolumeSource": _FILE_OWNER,
    "SecretVolumeSource": _FILE_OWNER,
    "ServiceAccountTokenProjection": _FILE_OWNER,
    "PersistentVolumeClaimSpec": {"volumeAttributesClassName": (1, 34)},
}

LISTS_OF_METADATA = ("metadata.finalizers", "metadata.ownerReferences")
KEPT_EMPTY = {"PersistentVolumeClaimTemplate": LISTS_OF_METADATA, "PodSpec": ("resources.claims",)}
