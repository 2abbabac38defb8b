"""The functions that Kubernetes adds to CEL, by signature: `receiver:name(arguments)`.

A quantity, address, URL, version or format travels as an `opaque` map of one entry. A function raises
ValueError where the server's gives an error, and NotImplementedError where we cannot follow it.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise
from typing import Any
from urllib.parse import parse_qs

from kube_rehearse.server.builtin import formats, quantities
from kube_rehearse.server.cel.addresses import parse_cidr, parse_ip, parse_request_url
from kube_rehearse.server.cel.patterns import matcher_for, utf8

Opaque = dict[str, str]

_NUMBER = r"(0|[1-9][0-9]{0,18})"
_PRERELEASE = r"(?:0|[1-9][0-9]*+|[0-9]*+[A-Za-z-][0-9A-Za-z-]*+)"
_SEMVER = re.compile(
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_PRERELEASE}(?:\.{_PRERELEASE})*))?(?:\+[0-9A-Za-z.-]+)?"
)
_NAME_FORMATS: dict[str, Callable[[str], bool]] = {
    "dns1123Label": formats.is_dns_label,
    "dns1123Subdomain": formats.is_dns_subdomain,
    "dns1035Label": lambda text: formats.is_dns_label(text) and text[0].isalpha(),
    "qualifiedName": formats.is_qualified_name,
    "labelValue": formats.is_label_value,
}


def _parse_quantity(text: str) -> Fraction:
    amount = quantities.parse(text) if text == text.strip() else None
    if amount is None:
        raise ValueError("not a quantity")
    return amount


def _parse_semver(text: str) -> tuple[Any, ...]:
    """A key that sorts as versions do."""
    match = _SEMVER.fullmatch(text)
    if match is None:
        raise ValueError("not a semantic version")
    words = match[4].split(".") if match[4] else []
    prerelease = [(0, len(word), word) if word.isdigit() else (1, 0, word) for word in words]
    return int(match[1]), int(match[2]), int(match[3]), not words, prerelease


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def _semver(text: str) -> Opaque:
    _parse_semver(text)
    return {"semver": text.partition("+")[0]}


def _url(text: str) -> Opaque:
    parse_request_url(text)
    return {"url": text}


def _quantity(amount: Fraction) -> Opaque:
    return {"quantity": str(amount)}


def _amount(value: Opaque) -> Fraction:
    return Fraction(value["quantity"])


def _is_integer(value: Opaque) -> bool:
    """The server's answer for a huge amount hangs on how it was written."""
    if abs(_amount(value)) >= 10**12:
        raise NotImplementedError
    return _amount(value).denominator == 1


def _as_integer(value: Opaque) -> int:
    if not _is_integer(value):
        raise ValueError("cannot convert value to integer")
    return int(_amount(value))


def _compare(one: Opaque, other: Opaque) -> int:
    first, second = (_parse_semver(v["semver"]) if "semver" in v else (_amount(v),) for v in (one, other))
    return (first > second) - (first < second)


def _address(value: Opaque | str) -> Any:
    return parse_ip(value if isinstance(value, str) else value["ip"])


def _network(value: Opaque | str) -> Any:
    return parse_cidr(value if isinstance(value, str) else value["cidr"]).network


def _contains_network(outer: Opaque, inner: Opaque | str) -> bool:
    large, small = _network(outer), _network(inner)
    return bool(large.version == small.version and small.subnet_of(large))


def _is_global_unicast(value: Opaque) -> bool:
    ip = _address(value)
    special = ip.is_unspecified or ip.is_loopback or ip.is_multicast or ip.is_link_local
    return not special and str(ip) != "255.255.255.255"


def _host(value: Opaque) -> str:
    return parse_request_url(value["url"]).netloc.rpartition("@")[2]


def _host_and_port(value: Opaque) -> tuple[str, str]:
    host, colon, port = _host(value).rpartition(":")
    return (host.strip("[]"), port) if colon and "]" not in port else (_host(value).strip("[]"), "")


def _escaped_path(value: Opaque) -> str:
    url = parse_request_url(value["url"])
    if not re.fullmatch(r"(?:/[\w/.~-]*)?", url.path, re.ASCII):
        raise NotImplementedError
    return url.path


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    matches = matcher_for(pattern, text).finditer(utf8(text))
    found = [match[0].decode() for match in islice(matches, None if most < 0 else most)]
    if "" in found:
        raise NotImplementedError
    return found


def _find(text: str, pattern: str) -> str:
    match = matcher_for(pattern, text).search(utf8(text))
    return match[0].decode() if match else ""


def _faults(name_format: Opaque, text: str) -> list[str]:
    """A list stands in for the optional that the server returns."""
    return [] if _NAME_FORMATS[name_format["format"]](text) else ["invalid"]


def _index(items: list[Any], wanted: Any) -> int:
    return items.index(wanted) if wanted in items else -1


def _last_index(items: list[Any], wanted: Any) -> int:
    return len(items) - 1 - _index(items[::-1], wanted) if wanted in items else -1


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "list:isSorted()": lambda items: all(one <= other for one, other in pairwise(items)),
    "list:sum()": sum,
    "list:min()": min,
    "list:max()": max,
    **{f"list:indexOf({kind})": _index for kind in ("bool", "double", "int", "string")},
    **{f"list:lastIndexOf({kind})": _last_index for kind in ("bool", "double", "int", "string")},
    "sets.contains(list, list)": lambda one, other: set(one) >= set(other),
    "sets.equivalent(list, list)": lambda one, other: set(one) == set(other),
    "sets.intersects(list, list)": lambda one, other: not set(one).isdisjoint(other),
    "string:find(string)": _find,
    "string:findAll(string)": _find_all,
    "string:findAll(string, int)": _find_all,
    "isQuantity(string)": partial(_parses, _parse_quantity),
    "quantity(string)": lambda text: _quantity(_parse_quantity(text)),
    "opaque:isInteger()": _is_integer,
    "opaque:asInteger()": _as_integer,
    "sign(opaque)": lambda value: _compare(value, _quantity(Fraction(0))),
    "opaque:asApproximateFloat()": lambda value: float(_amount(value)),
    "opaque:add(opaque)": lambda one, other: _quantity(_amount(one) + _amount(other)),
    "opaque:add(int)": lambda one, other: _quantity(_amount(one) + other),
    "opaque:sub(opaque)": lambda one, other: _quantity(_amount(one) - _amount(other)),
    "opaque:sub(int)": lambda one, other: _quantity(_amount(one) - other),
    "opaque:compareTo(opaque)": _compare,
    "opaque:isGreaterThan(opaque)": lambda one, other: _compare(one, other) > 0,
    "opaque:isLessThan(opaque)": lambda one, other: _compare(one, other) < 0,
    "isSemver(string)": partial(_parses, _parse_semver),
    "semver(string)": _semver,
    "opaque:major()": lambda value: _parse_semver(value["semver"])[0],
    "opaque:minor()": lambda value: _parse_semver(value["semver"])[1],
    "opaque:patch()": lambda value: _parse_semver(value["semver"])[2],
    "isIP(string)": partial(_parses, parse_ip),
    "ip(string)": lambda text: {"ip": str(parse_ip(text))},
    "ip.isCanonical(string)": lambda text: str(parse_ip(text)) == text,
    "opaque:family()": lambda value: _address(value).version,
    "opaque:isUnspecified()": lambda value: _address(value).is_unspecified,
    "opaque:isLoopback()": lambda value: _address(value).is_loopback,
    "opaque:isLinkLocalUnicast()": lambda value: _address(value).is_link_local,
    "opaque:isGlobalUnicast()": _is_global_unicast,
    "isCIDR(string)": partial(_parses, parse_cidr),
    "cidr(string)": lambda text: {"cidr": str(parse_cidr(text))},
    "opaque:ip()": lambda value: {"ip": value["cidr"].partition("/")[0]},
    "opaque:masked()": lambda value: {"cidr": str(_network(value))},
    "opaque:prefixLength()": lambda value: _network(value).prefixlen,
    "opaque:containsIP(opaque)": lambda network, address: _address(address) in _network(network),
    "opaque:containsIP(string)": lambda network, address: _address(address) in _network(network),
    "opaque:containsCIDR(opaque)": _contains_network,
    "opaque:containsCIDR(string)": _contains_network,
    "string(opaque)": lambda value: value.get("ip") or value["cidr"],
    "isURL(string)": partial(_parses, parse_request_url),
    "url(string)": _url,
    "opaque:getScheme()": lambda value: parse_request_url(value["url"]).scheme,
    "opaque:getHost()": _host,
    "opaque:getHostname()": lambda value: _host_and_port(value)[0],
    "opaque:getPort()": lambda value: _host_and_port(value)[1],
    "opaque:getEscapedPath()": _escaped_path,
    "opaque:getQuery()": lambda value: parse_qs(parse_request_url(value["url"]).query, True),
    **{f"format.{name}()": partial(dict, format=name) for name in _NAME_FORMATS},
    "opaque:validate(string)": _faults,
    "list:hasValue()": bool,
}
