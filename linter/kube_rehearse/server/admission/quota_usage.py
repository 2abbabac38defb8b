"""What an object counts for in a ResourceQuota, and whether a quota's scopes take it in."""

from collections import Counter
from collections.abc import Callable
from math import ceil
from typing import Any

from kube_rehearse.model.objects import CLAIM, SERVICE, GroupKind, annotations_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps
from kube_rehearse.model.workloads import POD, containers_of
from kube_rehearse.server.admission.pod_resources import pod_limits, pod_requests
from kube_rehearse.server.builtin.pods.affinity import PREFERRED, REQUIRED
from kube_rehearse.server.builtin.pods.resources import HUGE_PAGES, amounts_in, is_extended
from kube_rehearse.server.unknowns import known, known_maps

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_COUNTED_BY_PLAIN_NAME = ("configmaps", "replicationcontrollers", "resourcequotas", "secrets")


def usage_in(quota: Json, kind: GroupKind, plural: str, body: Json | None) -> Counter[str]:
    """By the names that quotas use. Empty for an object that is outside the quota's scopes."""
    if body is None or not _is_in_scope(quota, kind, body):
        return Counter()
    usage: dict[str, Any] = {f"count/{plural}.{kind[0]}".rstrip("."): 1}
    if kind in _USAGE:
        usage |= _USAGE[kind](body)
    elif not kind[0] and plural in _COUNTED_BY_PLAIN_NAME:
        usage[plural] = 1
    return Counter(usage)


def _pod_usage(pod: Json) -> dict[str, Any]:
    if dig(pod, "status", "phase") in ("Succeeded", "Failed"):
        return {}
    usage: dict[str, Any] = {"pods": 1}
    for name, amount in pod_requests(known(pod, "spec")).items():
        if name in _COMPUTE or name.startswith(HUGE_PAGES):
            usage[name] = usage[f"requests.{name}"] = amount
        elif is_extended(name):
            usage[f"requests.{name}"] = amount
    limits = pod_limits(known(pod, "spec"))
    return usage | {f"limits.{name}": limits[name] for name in _COMPUTE if name in limits}


def _service_usage(service: Json) -> dict[str, Any]:
    kind, ports = known(service, "spec", "type"), known_maps(service, "spec", "ports")
    if kind == "LoadBalancer" and known(service, "spec", "allocateLoadBalancerNodePorts") is False:
        ports = [port for port in ports if known(port, "nodePort")]
    return {
        "services": 1,
        "services.loadbalancers": int(kind == "LoadBalancer"),
        "services.nodeports": len(ports) if kind in ("NodePort", "LoadBalancer") else 0,
    }


def _claim_usage(claim: Json) -> dict[str, Any]:
    places = (("spec", "resources", "requests"), ("status", "allocatedResources"))
    size = ceil(max(amounts_in(claim, *place).get("storage", 0) for place in places))
    usage = {"persistentvolumeclaims": 1, "requests.storage": size}
    named = dig(claim, "spec", "storageClassName")
    storage_class = known(annotations_of(claim).get("volume.beta.kubernetes.io/storage-class", named))
    prefix = f"{storage_class}.storageclass.storage.k8s.io/"
    return usage | {prefix + name: amount for name, amount in usage.items() if storage_class}


def _device_usage(claim: Json) -> dict[str, Any]:
    """Of a request's alternatives, the largest in each class counts. `All` counts as 32, the most."""
    usage: Counter[str] = Counter()
    for request in dig_maps(claim, "spec", "devices", "requests"):
        largest: Counter[str] = Counter()
        for one in dig_maps(request, "firstAvailable") or [dig_map(request, "exactly") or request]:
            count = 32 if known(one, "allocationMode") == "All" else known(one, "count") or 1
            largest |= Counter(
                {f"{known(one, 'deviceClassName')}.deviceclass.resource.k8s.io/devices": count}
            )
        usage += largest
    return dict(usage)


_USAGE: dict[GroupKind, Callable[[Json], dict[str, Any]]] = {
    POD: _pod_usage,
    SERVICE: _service_usage,
    CLAIM: _claim_usage,
    ("resource.k8s.io", "ResourceClaim"): _device_usage,
}


def _is_in_scope(quota: Json, kind: GroupKind, body: Json) -> bool:
    plain = [{"scopeName": name, "operator": "Exists"} for name in dig_list(quota, "spec", "scopes")]
    terms = [*plain, *dig_maps(quota, "spec", "scopeSelector", "matchExpressions")]
    return all((test := _SCOPES.get((kind, known(term, "scopeName")))) and test(body, term) for term in terms)


def _is_best_effort(pod: Json) -> bool:
    spec = known(pod, "spec")
    parts = [spec] if sets_pod_level_resources(spec) else containers_of(spec)
    amounts = (amounts_in(part, "resources", side) for part in parts for side in ("requests", "limits"))
    return not any(listed.get("cpu") or listed.get("memory") for listed in amounts)


def sets_pod_level_resources(spec: Json) -> bool:
    return any(known(spec, "resources", side) for side in ("requests", "limits"))


def _is_terminating(pod: Json) -> bool:
    return known(pod, "spec", "activeDeadlineSeconds") is not None


def _looks_across_namespaces(pod: Json) -> bool:
    sides = [known(pod, "spec", "affinity", side) for side in ("podAffinity", "podAntiAffinity")]
    terms = [term for side in sides for term in dig_maps(side, REQUIRED)]
    terms += [dig_map(one, "podAffinityTerm") for side in sides for one in dig_maps(side, PREFERRED)]
    return any(term.get("namespaces") or "namespaceSelector" in term for term in terms)


def _has_class(term: Json, *names: str | None) -> bool:
    selector = {"matchExpressions": [{**term, "key": "class"}]}
    return any(selects(selector, labels) for labels in [{"class": name} for name in names if name] or [{}])


def _attribute_classes(claim: Json) -> list[str | None]:
    return [
        known(claim, "spec", "volumeAttributesClassName"),
        dig(claim, "status", "currentVolumeAttributesClassName"),
        dig(claim, "status", "modifyVolumeStatus", "targetVolumeAttributesClassName"),
    ]


_SCOPES: dict[tuple[GroupKind, str], Callable[[Json, Json], bool]] = {
    (POD, "Terminating"): lambda pod, _: _is_terminating(pod),
    (POD, "NotTerminating"): lambda pod, _: not _is_terminating(pod),
    (POD, "BestEffort"): lambda pod, _: _is_best_effort(pod),
    (POD, "NotBestEffort"): lambda pod, _: not _is_best_effort(pod),
    (POD, "CrossNamespacePodAffinity"): lambda pod, _: _looks_across_namespaces(pod),
    (POD, "PriorityClass"): lambda pod, term: _has_class(term, known(pod, "spec", "priorityClassName")),
    (CLAIM, "VolumeAttributesClass"): lambda claim, term: _has_class(term, *_attribute_classes(claim)),
}
