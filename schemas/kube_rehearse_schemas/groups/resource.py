"""Devices and claims on them."""

from kube_rehearse_schemas.groups import NEVER, Defaults, Gated
from kube_rehearse_schemas.groups.core_pods import LISTS_OF_METADATA

_REQUEST = {"allocationMode": "ExactCount"}
_LATER = {"capacity": (1, 36), "derivedAttributes": NEVER}

DEFAULTS: Defaults = {
    "ExactDeviceRequest": _REQUEST,
    "DeviceSubRequest": _REQUEST,
    "DeviceToleration": {"operator": "Equal"},
}
GATED: Gated = {
    "ExactDeviceRequest": {**_LATER, "adminAccess": (1, 34)},
    "DeviceSubRequest": _LATER,
    "DeviceRequest": {"firstAvailable": (1, 34)},
    "DeviceClassSpec": {"extendedResourceName": (1, 36)},
}
KEPT_EMPTY = {"ResourceClaimTemplateSpec": LISTS_OF_METADATA}
