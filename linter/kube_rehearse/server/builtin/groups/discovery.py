"""EndpointSlices."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, without
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.addresses import REACHABLE_IP, family_of
from kube_rehearse.server.builtin.checks import at_most_items, each, one_of, shape, unique, when
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.builtin.updates import immutable
from kube_rehearse.server.context import Context


def _drop_old_topology(new: Json, old: Json | None, _context: Context) -> Json:
    """`deprecatedTopology` cannot be written, and goes with any change to the endpoints."""
    if "endpoints" not in new or new["endpoints"] == dig(old, "endpoints"):
        return new
    return {**new, "endpoints": [without(endpoint, "deprecatedTopology") for endpoint in new["endpoints"]]}


def _check_address(address: str, path: FieldPath, review: Review) -> None:
    kind = review.new["addressType"]
    if kind == "FQDN":
        name = address.removesuffix(".")
        if "." not in name or not formats.is_dns_subdomain(name) or max(map(len, name.split("."))) > 63:
            review.refuse(path, "must be a lower-case domain name of two parts or more")
    elif kind in ("IPv4", "IPv6") and family_of(address) != kind:
        review.refuse(path, f"must be an {kind} address")
    elif kind in ("IPv4", "IPv6"):
        REACHABLE_IP(address, path, review)


def _port_names_differ(ports: list[Json], path: FieldPath, review: Review) -> None:
    unique()([port["name"] for port in ports], path, review)


def _hints(name: Check) -> Check:
    return each(shape({"name": name}), unique("name"), at_most_items(8))


_ENDPOINT = shape(
    {
        "addresses": each(_check_address, at_most_items(100)),
        "hostname": formats.DNS_LABEL,
        "nodeName": formats.DNS_SUBDOMAIN,
        "hints": shape({"forZones": _hints(formats.LABEL_VALUE), "forNodes": _hints(formats.DNS_SUBDOMAIN)}),
    },
    required=("addresses",),
)
_PORT = shape(
    {
        "name": when(bool, formats.DNS_LABEL),
        "protocol": formats.PROTOCOL,
        "appProtocol": formats.QUALIFIED_NAME,
    }
)
_SLICE = shape(
    {
        "addressType": one_of("IPv4", "IPv6", "FQDN"),
        "endpoints": each(_ENDPOINT, at_most_items(1000)),
        "ports": each(_PORT, _port_names_differ, at_most_items(20000)),
    },
    required=("addressType",),
)

KINDS = {"EndpointSlice": Kind(check=_SLICE, update=[immutable("addressType")], prepare=_drop_old_topology)}
