"""Services and their Endpoints."""

from kube_rehearse.model.objects import KubeVersion, annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig, dig_list
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.addresses import REACHABLE_IP, check_cidr, check_ip, family_of, network_of
from kube_rehearse.server.builtin.checks import (
    at_most_items,
    between,
    each,
    holds,
    one_of,
    remembered,
    shape,
    since,
    unique,
    when,
)
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.services import allocation, availability
from kube_rehearse.server.builtin.services.network import FAMILIES, HEADLESS
from kube_rehearse.server.builtin.updates import changed, differs

_AFFINITY_SECONDS = 10800
_SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
_TOPOLOGY_MODE, _TOPOLOGY_HINTS = (
    "service.kubernetes.io/topology-mode",
    "service.kubernetes.io/topology-aware-hints",
)


def _default_spec(spec: Json, version: KubeVersion) -> None:
    if spec["sessionAffinity"] == "None":
        spec.pop("sessionAffinityConfig", None)
    elif dig(spec, "sessionAffinityConfig", "clientIP", "timeoutSeconds") is None:
        spec["sessionAffinityConfig"] = {"clientIP": {"timeoutSeconds": _AFFINITY_SECONDS}}
    if allocation.is_external(spec, version):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if allocation.has_cluster_ip(spec):
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if allocation.is_balanced(spec):
        spec.setdefault("allocateLoadBalancerNodePorts", True)


def _default_port(port: Json, _version: KubeVersion) -> None:
    port["targetPort"] = port["targetPort"] or port["port"]


_NEEDS_TYPE = (
    (
        ("clusterIPs", "ipFamilies", "ipFamilyPolicy"),
        allocation.has_cluster_ip,
        "cannot be set for type ExternalName",
    ),
    (
        ("allocateLoadBalancerNodePorts", "loadBalancerClass", "loadBalancerSourceRanges"),
        allocation.is_balanced,
        "may be set only when type is LoadBalancer",
    ),
    (
        ("healthCheckNodePort",),
        allocation.has_health_check,
        "may be set only when type is LoadBalancer and externalTrafficPolicy is Local",
    ),
)


def _fields_fit_type(spec: Json, path: FieldPath, review: Review) -> None:
    for keys, is_allowed, message in _NEEDS_TYPE:
        for key in keys:
            if key in spec and not is_allowed(spec):
                review.refuse((*path, key), message)
    if "externalTrafficPolicy" in spec and not allocation.is_external(spec, review.version):
        review.refuse(
            (*path, "externalTrafficPolicy"), "may be set only on a Service that is reached from outside"
        )
    is_headless = spec.get("clusterIPs") == [HEADLESS]
    if is_headless and allocation.has_node_ports(spec):
        review.refuse((*path, "clusterIP"), f"cannot be None when type is {spec['type']}")
    if not allocation.has_cluster_ip(spec):
        name = spec.get("externalName", "")
        if not name:
            review.require((*path, "externalName"), "is required when type is ExternalName")
        else:
            formats.DNS_SUBDOMAIN(name.removesuffix("."), (*path, "externalName"), review)
    elif "ports" not in spec and not is_headless:
        review.require((*path, "ports"))


def _ports_fit_type(spec: Json, path: FieldPath, review: Review) -> None:
    for index, port in enumerate(spec.get("ports", ())):
        if "nodePort" in port and spec["type"] == "ClusterIP":
            review.refuse((*path, "ports", index, "nodePort"), "cannot be set when type is ClusterIP")


def _addresses_agree(spec: Json, path: FieldPath, review: Review) -> None:
    addresses = dig_list(spec, "clusterIPs")
    is_left_to_the_server = (
        len(addresses) == 1 and addresses[0] is spec.get("clusterIP") is allocation.ALLOCATED
    )
    if not addresses or is_left_to_the_server or not allocation.has_cluster_ip(spec):
        return
    families = dig_list(spec, "ipFamilies")
    if differs(spec.get("clusterIP"), addresses[0]):
        review.refuse((*path, "clusterIPs"), "must start with the value of clusterIP")
    if len(addresses) > 1 and HEADLESS in addresses:
        review.refuse((*path, "clusterIPs"), "cannot have None beside another value")
    for index, (address, family) in enumerate(zip(addresses, families, strict=False)):
        if family_of(address) not in (None, family):
            review.refuse((*path, "ipFamilies", index), "must be the family of the matching cluster IP")
    if spec.get("ipFamilyPolicy") == "SingleStack" and len(addresses) > 1:
        review.refuse((*path, "ipFamilyPolicy"), "cannot be SingleStack with two cluster IPs")


def _families_fit_policy(spec: Json, path: FieldPath, review: Review) -> None:
    if spec.get("ipFamilyPolicy") == "SingleStack" and len(dig_list(spec, "ipFamilies")) > 1:
        review.refuse((*path, "ipFamilyPolicy"), "cannot be SingleStack with two IP families")


def _named_if_several(ports: list[Json], path: FieldPath, review: Review) -> None:
    if len(ports) > 1:
        for index, port in enumerate(ports):
            if "name" not in port:
                review.require((*path, index, "name"), "is required when there are several ports")


def _node_ports_differ(ports: list[Json], path: FieldPath, review: Review) -> None:
    if len(ports) > 1:
        numbered = [port if isinstance(port.get("nodePort"), int) else {} for port in ports]
        unique("nodePort", "protocol")(numbered, path, review)


def _annotations_fit(service: Json, _path: FieldPath, review: Review) -> None:
    annotations, path = annotations_of(service), ("metadata", "annotations")
    if _SOURCE_RANGES in annotations and "loadBalancerSourceRanges" not in service["spec"]:
        ranges = annotations[_SOURCE_RANGES].strip()
        if service["spec"]["type"] != "LoadBalancer":
            review.refuse((*path, _SOURCE_RANGES), "may be set only when type is LoadBalancer")
        elif ranges and not all(network_of(cidr.strip()) for cidr in ranges.split(",")):
            review.refuse((*path, _SOURCE_RANGES), "must be networks such as 10.0.0.0/8, between commas")
    mode, hints = annotations.get(_TOPOLOGY_MODE), annotations.get(_TOPOLOGY_HINTS)
    if None not in (mode, hints) and differs(mode, hints) and review.version >= (1, 27):
        review.refuse((*path, _TOPOLOGY_MODE), f"must be the same as {_TOPOLOGY_HINTS}")


def _keeps_addresses(new: Json, old: Json, review: Review) -> None:
    spec, stored = new["spec"], old["spec"]
    if not allocation.has_cluster_ip(spec) or not allocation.has_cluster_ip(stored):
        return
    is_headless = HEADLESS in (spec.get("clusterIP"), stored.get("clusterIP"))
    for key in ("clusterIPs",) if is_headless else ("clusterIPs", "ipFamilies"):
        before, after = dig_list(stored, key), dig_list(spec, key)
        if any(map(differs, before, after)):
            is_primary = key == "clusterIPs" and changed(("spec", "clusterIP"), review)
            review.refuse_change(("spec", "clusterIP" if is_primary else key))
            return
        if 0 < len(after) < len(before) and spec.get("ipFamilyPolicy") != "SingleStack":
            review.refuse(("spec", "ipFamilyPolicy"), "must be SingleStack to give up the second IP family")


def _keeps_balancer(new: Json, old: Json, review: Review) -> None:
    for applies, key in (
        (allocation.is_balanced, "loadBalancerClass"),
        (allocation.has_health_check, "healthCheckNodePort"),
    ):
        if applies(new["spec"]) and applies(old["spec"]) and changed(("spec", key), review):
            review.refuse_change(("spec", key))


def _check_name(name: str, path: FieldPath, review: Review) -> None:
    if review.version < (1, 36) or not formats.is_dns_label(name):
        formats.DNS_1035_LABEL(name, path, review)
    elif name[0].isdigit() and review.context.state.version is None:
        review.refuse(path, "must start with a letter", only_if="the server is older than 1.36")


_PORT_FIELDS = {
    "name": formats.DNS_LABEL,
    "port": formats.PORT_NUMBER,
    "protocol": formats.PROTOCOL,
    "appProtocol": formats.QUALIFIED_NAME,
}
_TRAFFIC_POLICY = one_of(*allocation.TRAFFIC_POLICIES)
_PORTS = each(
    shape({**_PORT_FIELDS, "targetPort": formats.PORT_NUMBER_OR_NAME}, required=("port",)),
    _named_if_several,
    unique("name"),
    unique("port", "protocol"),
    _node_ports_differ,
)
_SPEC = shape(
    {
        "type": one_of("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
        "ports": remembered(_PORTS),
        "selector": formats.LABELS,
        "clusterIPs": each(when(HEADLESS.__ne__, check_ip), at_most_items(2)),
        "ipFamilies": each(one_of(*FAMILIES), unique()),
        "ipFamilyPolicy": one_of("SingleStack", "PreferDualStack", "RequireDualStack"),
        "externalIPs": each(REACHABLE_IP),
        "sessionAffinity": one_of("None", "ClientIP"),
        "sessionAffinityConfig": shape({"clientIP": shape({"timeoutSeconds": between(1, 86400)})}),
        "loadBalancerSourceRanges": each(lambda cidr, path, review: check_cidr(cidr.strip(), path, review)),
        "loadBalancerClass": formats.QUALIFIED_NAME,
        "externalTrafficPolicy": _TRAFFIC_POLICY,
        "internalTrafficPolicy": _TRAFFIC_POLICY,
        "trafficDistribution": since(
            (1, 34), one_of("PreferClose", "PreferSameZone", "PreferSameNode"), one_of("PreferClose")
        ),
    },
    when(lambda spec: not isinstance(spec["type"], Unknown), _fields_fit_type),
    _ports_fit_type,
    _addresses_agree,
    _families_fit_policy,
    availability.families_are_configured,
    availability.addresses_are_free,
    availability.node_ports_are_free,
)

_ENDPOINT_ADDRESSES = each(
    shape(
        {"ip": REACHABLE_IP, "hostname": formats.DNS_LABEL, "nodeName": formats.DNS_SUBDOMAIN},
        required=("ip",),
    )
)
_SUBSET = shape(
    {
        "addresses": _ENDPOINT_ADDRESSES,
        "notReadyAddresses": _ENDPOINT_ADDRESSES,
        "ports": each(shape(_PORT_FIELDS, required=("port",)), _named_if_several),
    },
    holds(
        lambda subset: "addresses" in subset or "notReadyAddresses" in subset,
        "must have addresses or notReadyAddresses",
    ),
)

DEFAULTERS = {"ServiceSpec": _default_spec, "ServicePort": _default_port}
KINDS = {
    "Service": Kind(
        check=shape({"spec": _SPEC}, _annotations_fit),
        update=[_keeps_addresses, _keeps_balancer],
        name=_check_name,
        prepare=allocation.prepare_service,
    ),
    "Endpoints": Kind(check=shape({"subsets": each(_SUBSET)})),
}
