"""PersistentVolumes. The sources that pods have too are with the pods."""

from kube_rehearse_schemas.groups import Defaults, Gated

DEFAULTS: Defaults = {
    "PersistentVolumeSpec": {"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"},
    "PersistentVolumeStatus": {"phase": "Pending"},
    "ISCSIPersistentVolumeSource": {"iscsiInterface": "default"},
    "RBDPersistentVolumeSource": {"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"},
    "ScaleIOPersistentVolumeSource": {"storageMode": "ThinProvisioned", "fsType": "xfs"},
}
GATED: Gated = {
    "PersistentVolumeSpec": {"volumeAttributesClassName": (1, 34)},
    "CSIPersistentVolumeSource": {"nodeExpandSecretRef": (1, 27)},
}

GRADUATED_LABELS = {
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
}
"""The only change that a volume's node affinity can take is from one of these keys to its successor."""
