"""Keeps, allocates and releases a Service's addresses and node ports, in the server's own order."""

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.values import Json, Unknown, dig_map, dig_maps, without
from kube_rehearse.server.builtin.addresses import family_of
from kube_rehearse.server.builtin.services.network import FAMILIES, HEADLESS, families_of_cluster
from kube_rehearse.server.context import Context


class Allocated(Unknown):
    """A value that the server picks."""

    __slots__ = ()

    def could_be(self, other: object) -> bool:
        return other != HEADLESS


ALLOCATED = Allocated("(allocated)")
TRAFFIC_POLICIES = ("Cluster", "Local")


def has_cluster_ip(spec: Json) -> bool:
    return spec.get("type") != "ExternalName"


def is_balanced(spec: Json) -> bool:
    return spec.get("type") == "LoadBalancer"


def has_node_ports(spec: Json) -> bool:
    return spec.get("type") in ("NodePort", "LoadBalancer")


def has_health_check(spec: Json) -> bool:
    return is_balanced(spec) and spec.get("externalTrafficPolicy") == "Local"


def is_external(spec: Json, version: KubeVersion) -> bool:
    """Whether it has an externalTrafficPolicy."""
    has_external_ips = spec.get("type") == "ClusterIP" and "externalIPs" in spec
    return has_node_ports(spec) or (has_external_ips and version >= (1, 28))


def is_name_only(spec: Json) -> bool:
    """Headless and with no selector, so that the cluster's IP families do not bind it."""
    return spec.get("clusterIP") == HEADLESS and "selector" not in spec


def node_ports_of(spec: Json) -> set[int]:
    return {port["nodePort"] for port in dig_maps(spec, "ports") if "nodePort" in port}


def _has_known_ports(spec: Json) -> bool:
    return "ports" in spec and not any(isinstance(part, Unknown) for part in (spec["ports"], *spec["ports"]))


def _wants_node_ports(spec: Json) -> bool:
    return has_node_ports(spec) and not (
        is_balanced(spec) and spec.get("allocateLoadBalancerNodePorts") is False
    )


# Fields that go when the Service stops needing them, unless the same write changes them.
_RELEASED_WITH = (
    (has_cluster_ip, ("clusterIP", "clusterIPs")),
    (has_cluster_ip, ("ipFamilies",)),
    (has_cluster_ip, ("ipFamilyPolicy",)),
    (has_health_check, ("healthCheckNodePort",)),
    (is_balanced, ("allocateLoadBalancerNodePorts",)),
    (is_balanced, ("loadBalancerClass",)),
)


def prepare_service(new: Json, old: Json | None, context: Context) -> Json:
    spec, stored = dict(new["spec"]), dig_map(old, "spec")
    for key in ("type", "ipFamilies", "clusterIPs"):
        if isinstance(spec.get(key), Unknown):
            return {**new, "spec": {**stored, **spec}}
    if stored:
        _keep_allocated(spec, stored)
    _align_cluster_ips(spec, stored)
    if has_cluster_ip(spec):
        _allocate_addresses(spec, stored, context)
    elif spec.get("internalTrafficPolicy") in TRAFFIC_POLICIES:
        del spec["internalTrafficPolicy"]
    if _wants_node_ports(spec) and _has_known_ports(spec):
        spec["ports"] = [{"nodePort": ALLOCATED, **port} for port in spec["ports"]]
    if has_health_check(spec):
        spec.setdefault("healthCheckNodePort", ALLOCATED)
    return {**new, "spec": _released(spec, stored, context.version) if stored else spec}


def _keep_allocated(spec: Json, stored: Json) -> None:
    for needs, key in (
        (has_cluster_ip, "clusterIP"),
        (has_cluster_ip, "clusterIPs"),
        (has_health_check, "healthCheckNodePort"),
    ):
        if key in stored and needs(stored) and needs(spec):
            spec.setdefault(key, stored[key])
    if _has_known_ports(spec) and _wants_node_ports(stored) and _wants_node_ports(spec):
        taken = node_ports_of(spec)
        free = {
            port.get("name"): {"nodePort": port["nodePort"]}
            for port in dig_maps(stored, "ports")
            if "nodePort" in port and port["nodePort"] not in taken
        }
        spec["ports"] = [{**free.get(port.get("name"), {}), **port} for port in spec["ports"]]


def _align_cluster_ips(spec: Json, stored: Json) -> None:
    """`clusterIPs` follows `clusterIP`, for clients that know only that one."""
    primary = spec.get("clusterIP")
    if primary == stored.get("clusterIP"):
        if "clusterIPs" in stored:
            spec.setdefault("clusterIPs", stored["clusterIPs"])
    elif spec.get("clusterIPs") == stored.get("clusterIPs"):
        spec.pop("clusterIPs", None)
        if primary:
            spec["clusterIPs"] = [primary]


def _allocate_addresses(spec: Json, stored: Json, context: Context) -> None:
    keys = ("ipFamilyPolicy", "clusterIPs", "ipFamilies", "type")
    if spec.get("ipFamilyPolicy") == "PreferDualStack" and all(spec.get(k) == stored.get(k) for k in keys):
        return
    usual = "RequireDualStack" if is_name_only(spec) else "SingleStack"
    is_single = spec.setdefault("ipFamilyPolicy", stored.get("ipFamilyPolicy", usual)) == "SingleStack"
    for key in ("clusterIPs", "ipFamilies"):
        if is_single and key in spec and spec[key] == stored.get(key):
            spec[key] = spec[key][:1]
    addresses, families = spec.get("clusterIPs", []), spec.get("ipFamilies", [])
    families = families + [family for ip in addresses[len(families) :] if (family := family_of(ip))]
    if len(families) < (1 if is_single else 2):
        families = families or [next(families_of_cluster(context.state), Unknown(FAMILIES[0]))]
        if not is_single and (is_name_only(spec) or len(set(families_of_cluster(context.state))) == 2):
            families = [*families, next(family for family in FAMILIES if family != families[0])]
    spec["ipFamilies"] = families
    if addresses[:1] != [HEADLESS] and ("clusterIP" in spec or not addresses):
        spec["clusterIPs"] = addresses + [ALLOCATED] * (len(families) - len(addresses))
        spec.setdefault("clusterIP", ALLOCATED)


def _released(spec: Json, stored: Json, version: KubeVersion) -> Json:
    external = (lambda either: is_external(either, version), ("externalTrafficPolicy",))
    for needs, keys in (*_RELEASED_WITH, external):
        if needs(stored) and not needs(spec) and all(spec.get(key) == stored.get(key) for key in keys):
            spec = without(spec, *keys)
    gives_up_ports = has_node_ports(stored) and not has_node_ports(spec) and _has_known_ports(spec)
    if gives_up_ports and node_ports_of(spec) <= node_ports_of(stored):
        return {**spec, "ports": [without(port, "nodePort") for port in spec["ports"]]}
    return spec
