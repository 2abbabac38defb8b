"""IP addresses and networks in fields whose grammar Kubernetes 1.36 tightened."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.server.builtin.checks import all_of, holds
from kube_rehearse.server.builtin.review import Review

STRICT_SINCE = (1, 36)
_LEADING_ZEROS = r"(?<![0-9a-fA-F])0+(?=[0-9])"


@lru_cache(maxsize=1024)
def address_of(text: str) -> IPv4Address | IPv6Address | None:
    """Read leniently: leading zeros are dropped, and an IPv4 address mapped into IPv6 is IPv4."""
    try:
        address = ip_address(re.sub(_LEADING_ZEROS, "", text))
    except ValueError:
        return None
    return None if "%" in text else getattr(address, "ipv4_mapped", None) or address


def network_of(text: str) -> IPv4Network | IPv6Network | None:
    host, _, length = text.partition("/")
    if address_of(host) is None or not (length.isascii() and length.isdecimal()):
        return None
    try:
        return ip_network(re.sub(_LEADING_ZEROS, "", text), strict=False)
    except ValueError:
        return None


def family_of(text: str) -> str | None:
    address = address_of(text.partition("/")[0])
    return None if address is None else f"IPv{address.version}"


def check_ip(text: str, path: FieldPath, review: Review) -> None:
    if address_of(text) is None:
        review.refuse(path, "must be an IP address")
    elif _is_ambiguous(text):
        _refuse_if_strict(path, "must have no leading zeros, and not be IPv4 mapped into IPv6", review)


def check_cidr(text: str, path: FieldPath, review: Review) -> None:
    network, host = network_of(text), text.partition("/")[0]
    if network is None:
        review.refuse(path, "must be a network such as 10.0.0.0/8")
    elif _is_ambiguous(host) or address_of(host) != network.network_address:
        _refuse_if_strict(path, "must have no leading zeros, and no bits set past its prefix", review)


def _is_ambiguous(text: str) -> bool:
    address = address_of(text)
    return isinstance(address, IPv4Address) and str(address) != text


def _refuse_if_strict(path: FieldPath, message: str, review: Review) -> None:
    if review.version >= STRICT_SINCE:
        review.refuse(
            path, message, only_if="" if review.context.state.version else "the server is 1.36 or later"
        )


def _is_reachable(text: str) -> bool:
    address = address_of(text)
    if address is None:
        return True
    first, second, third = address.packed[:3]
    is_local_multicast = (first, second, third) == (224, 0, 0) or (first, second & 15) == (255, 2)
    return not (address.is_unspecified or address.is_loopback or address.is_link_local or is_local_multicast)


REACHABLE_IP = all_of(check_ip, holds(_is_reachable, "must not be unspecified, loopback or link-local"))
ONE_PER_FAMILY = holds(
    lambda ranges: len(set(map(family_of, ranges))) == len(ranges), "can have only one network of each family"
)
