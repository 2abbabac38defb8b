"""DeviceClasses, and claims on devices."""

from kube_rehearse.model.objects import NAMESPACE, KubeVersion, ObjectId, labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig_list, dig_maps, holds_unknown
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    POSITIVE,
    all_of,
    at_most_bytes,
    at_most_items,
    each,
    exactly_one,
    holds,
    on_create,
    one_of,
    only_when,
    shape,
    unique,
    when,
)
from kube_rehearse.server.builtin.expressions import expression
from kube_rehearse.server.builtin.pods.volumes import CLAIM_METADATA, CSI_DRIVER_NAME
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import immutable

_ADMIN_LABEL = "resource.kubernetes.io/admin-access"
_MOST = 32


def _default_count(request: Json, _version: KubeVersion) -> None:
    if isinstance(mode := request["allocationMode"], Unknown):
        request.setdefault("count", Unknown(mode))
    elif mode == "ExactCount":
        request["count"] = request.get("count") or 1


def _names_own_requests(devices: Json, path: FieldPath, review: Review) -> None:
    requests = dig_maps(devices, "requests")
    if holds_unknown(devices.get("requests")):
        return
    names = {request["name"] for request in requests}
    names |= {
        f"{whole['name']}/{part['name']}" for whole in requests for part in dig_maps(whole, "firstAvailable")
    }
    for key in ("constraints", "config"):
        for index, entry in enumerate(dig_list(devices, key)):
            for position, name in enumerate(dig_list(entry, "requests")):
                if name not in names:
                    review.refuse(
                        (*path, key, index, "requests", position), "must name a request of this claim"
                    )


def _admin_access_is_granted(wanted: bool, path: FieldPath, review: Review) -> None:
    namespace = review.context.state.get(ObjectId(*NAMESPACE, None, review.context.id.namespace or ""))
    if wanted and namespace and labels_of(namespace).get(_ADMIN_LABEL) != "true":
        review.refuse(path, f"may be true only in a Namespace labelled {_ADMIN_LABEL}=true")


_CEL = {"expression": all_of(expression(("device",), "true or false"), at_most_bytes(10 * 1024))}
_SELECTORS = each(shape({"cel": shape(_CEL, required=_CEL)}, required=("cel",)), at_most_items(_MOST))
_REQUEST_NAMES = all_of(unique(), at_most_items(_MOST))
_OPAQUE = {
    "driver": CSI_DRIVER_NAME,
    "parameters": holds(lambda value: isinstance(value, dict), "must be a mapping"),
}
_CONFIG = each(
    shape({"opaque": shape(_OPAQUE, required=_OPAQUE), "requests": _REQUEST_NAMES}, required=("opaque",)),
    at_most_items(_MOST),
)
_TOLERATION = shape(
    {
        "key": formats.QUALIFIED_NAME,
        "operator": one_of("Equal", "Exists"),
        "value": formats.LABEL_VALUE,
        "effect": one_of("NoSchedule", "NoExecute", "None"),
    },
    only_when("operator", "Equal", "value"),
)
_WANTED = shape(
    {
        "deviceClassName": formats.DNS_SUBDOMAIN,
        "selectors": _SELECTORS,
        "allocationMode": one_of("ExactCount", "All"),
        "count": POSITIVE,
        "tolerations": each(_TOLERATION, at_most_items(16)),
        "adminAccess": on_create(_admin_access_is_granted),
    },
    only_when("allocationMode", "ExactCount", "count"),
    required=("deviceClassName",),
)
_NAMED = shape({"name": formats.DNS_LABEL}, required=("name",))
_REQUEST = shape(
    {"exactly": _WANTED, "firstAvailable": each(all_of(_NAMED, _WANTED), unique("name"), at_most_items(8))},
    _NAMED,
    when(lambda request: "deviceClassName" not in request, exactly_one("exactly", "firstAvailable")),
)
_ATTRIBUTE = holds(
    formats.matcher(rf"(?i)(?=[^/]{{1,63}}/){formats.SUBDOMAIN_PATTERN}/[a-z_][a-z0-9_]{{0,31}}"),
    "must be a domain and an identifier, as in example.com/model",
)
_CONSTRAINT = shape(
    {"requests": _REQUEST_NAMES, "matchAttribute": _ATTRIBUTE},
    when(
        lambda constraint: "matchAttribute" not in constraint,
        shape({"distinctAttribute": _ATTRIBUTE}, required=("distinctAttribute",)),
    ),
)
_DEVICES = shape(
    {
        "requests": each(_REQUEST, unique("name"), at_most_items(_MOST)),
        "constraints": each(_CONSTRAINT, at_most_items(_MOST)),
        "config": _CONFIG,
    },
    _names_own_requests,
)
_CLAIM = shape({"devices": _DEVICES})
_TEMPLATE = shape({"metadata": CLAIM_METADATA, "spec": _CLAIM})

DEFAULTERS = {"ExactDeviceRequest": _default_count, "DeviceSubRequest": _default_count}
KINDS = {
    "DeviceClass": Kind(check=shape({"spec": shape({"selectors": _SELECTORS, "config": _CONFIG})})),
    "ResourceClaim": Kind(check=shape({"spec": _CLAIM}), update=[immutable("spec")]),
    "ResourceClaimTemplate": Kind(check=shape({"spec": _TEMPLATE}), update=[immutable("spec")]),
}
