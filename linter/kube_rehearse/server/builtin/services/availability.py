"""Whether the cluster can give a Service the families, addresses and node ports that it asks for."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.objects import SERVICE, ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig, dig_list, dig_map, dig_maps
from kube_rehearse.server.builtin.addresses import address_of, network_of
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.services import network
from kube_rehearse.server.builtin.services.allocation import has_cluster_ip, has_node_ports, is_name_only

_UNUSUAL_PORT = object()


def families_are_configured(spec: Json, path: FieldPath, review: Review) -> None:
    if not has_cluster_ip(spec) or is_name_only(spec):
        return
    stored = dig_map(review.old, "spec")
    had = [] if is_name_only(stored) else dig_list(stored, "ipFamilies")
    wants_both = spec.get("ipFamilyPolicy") == "RequireDualStack"
    if spec.get("ipFamilies") == had and (len(had) == 2 or not wants_both):
        return
    families = network.families_of_cluster(review.context.state)
    default = next(families, None)
    if default is None or (spec.get("ipFamilies") == [default] and not wants_both):
        return
    available = {default, *families, *had}
    if wants_both and len(available) < 2:
        review.refuse((*path, "ipFamilyPolicy"), "asks for two IP families, and the cluster has one")
    for index, family in enumerate(dig_list(spec, "ipFamilies")):
        if family in network.FAMILIES and family not in available:
            review.refuse((*path, "ipFamilies", index), "is not an IP family of this cluster")


def addresses_are_free(spec: Json, path: FieldPath, review: Review) -> None:
    kept = dig_list(review.old, "spec", "clusterIPs")
    for index, text in enumerate(dig_list(spec, "clusterIPs")):
        if isinstance(text, Unknown) or text in kept or (address := address_of(text)) is None:
            continue
        place = (*path, "clusterIPs", index) if index else (*path, "clusterIP")
        ranges = [
            found for cidr in network.service_ranges(review.context.state) if (found := network_of(cidr))
        ]
        if ranges and not any(address in found for found in ranges):
            review.refuse(place, f"must be in {' or '.join(map(str, ranges))}, the cluster's Service range")
        _refuse_taken(place, _other_holder(text, review), review)


def node_ports_are_free(spec: Json, path: FieldPath, review: Review) -> None:
    if not has_node_ports(spec):
        return
    kept = {number for _, number in _node_ports(dig_map(review.old, "spec"))}
    wanted = [(place, number) for place, number in _node_ports(spec) if number not in kept]
    if not wanted:
        return
    is_range_wider = any(review.context.state.holders(SERVICE, _allocations_of, _UNUSUAL_PORT))
    is_sure = network.has_usual_flags(review.context.state)
    for place, number in wanted:
        if number not in network.USUAL_NODE_PORTS and not is_range_wider:
            only_if = "" if is_sure else "the server has the usual --service-node-port-range"
            review.refuse((*path, *place), "must be between 30000 and 32767", only_if=only_if)
        _refuse_taken((*path, *place), _other_holder(number, review), review)
    _refuse_shared(spec, wanted, path, review)


def _refuse_shared(spec: Json, wanted: list[tuple[FieldPath, int]], path: FieldPath, review: Review) -> None:
    """A new Service can use a node port twice only for two protocols of one port."""
    first_use: dict[int, Any] = {}
    for place, number in wanted:
        use = "health" if len(place) == 1 else "traffic" if review.old else dig(spec, *place[:2], "port")
        if first_use.setdefault(number, use) != use:
            review.refuse((*path, *place), "is taken by another port of this Service")


def _node_ports(spec: Json) -> Iterator[tuple[FieldPath, int]]:
    if has_node_ports(spec):
        for index, port in enumerate(dig_maps(spec, "ports")):
            if isinstance(port.get("nodePort"), int):
                yield ("ports", index, "nodePort"), port["nodePort"]
        if isinstance(spec.get("healthCheckNodePort"), int):
            yield ("healthCheckNodePort",), spec["healthCheckNodePort"]


def _allocations_of(service: Json) -> set[object]:
    spec = dig_map(service, "spec")
    ports = [number for _, number in _node_ports(spec)]
    unusual = [_UNUSUAL_PORT for number in ports if number not in network.USUAL_NODE_PORTS]
    return {*ports, *unusual, *(text for text in dig_list(spec, "clusterIPs") if isinstance(text, str))}


def _other_holder(allocation: object, review: Review) -> ObjectId | None:
    holders = review.context.state.holders(SERVICE, _allocations_of, allocation)
    return next((holder for holder in holders if holder != review.context.id), None)


def _refuse_taken(path: FieldPath, holder: ObjectId | None, review: Review) -> None:
    if holder:
        value = dig(review.new, *path)
        review.add(Refusal(Reason.INVALID, path, f"is taken by {holder}", new=value, culprit=holder))
