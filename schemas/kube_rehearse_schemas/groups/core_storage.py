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
