"""StorageClasses and CSI drivers."""

from kube_rehearse_schemas.groups import Defaults, Gated

DEFAULTS: Defaults = {
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "CSIDriverSpec": {
        "attachRequired": True,
        "fsGroupPolicy": "ReadWriteOnceWithFSType",
        "podInfoOnMount": False,
        "requiresRepublish": False,
        "seLinuxMount": False,
        "storageCapacity": False,
        "volumeLifecycleModes": ["Persistent"],
    },
}
GATED: Gated = {"CSIDriverSpec": {"seLinuxMount": (1, 27), "nodeAllocatableUpdatePeriodSeconds": (1, 35)}}
KEPT_EMPTY = {"StorageClass": ("parameters",)}
