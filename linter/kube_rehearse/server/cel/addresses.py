"""IP addresses, networks and URLs as Go parses them. Each parser raises ValueError."""

import re
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface
from urllib.parse import SplitResult, urlsplit

_PREFIX_LENGTH = re.compile(r"0|[1-9][0-9]{0,2}")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_BAD_IN_HOST = re.compile(r"[ \\^`{|}]")
_BAD_PORT = re.compile(r":[^:\]]*[^:\]0-9][^:\]]*$")


def parse_ip(text: str) -> IPv4Address | IPv6Address:
    """As strict as Kubernetes' CEL library: no zone, and no IPv4 address mapped into IPv6."""
    address = ip_address(text)
    if isinstance(address, IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise ValueError("not a plain IP address")
    return address


def parse_cidr(text: str) -> IPv4Interface | IPv6Interface:
    address, _, length = text.partition("/")
    if not _PREFIX_LENGTH.fullmatch(length):
        raise ValueError("not a CIDR")
    return ip_interface((parse_ip(address), int(length)))


def parse_request_url(text: str) -> SplitResult:
    """An absolute URL or an absolute path."""
    if _CONTROL.search(text) or not (text.startswith("/") or text == "*" or _SCHEME.match(text)):
        raise ValueError("not an absolute URL or path")
    url = urlsplit(text)
    host = url.netloc.rpartition("@")[2] if url.scheme else ""
    opaque = url.scheme and not url.netloc and not url.path.startswith("/")
    if f"//{url.netloc}#" in text or _BAD_IN_HOST.search(host) or _BAD_PORT.search(host[-300:]):
        raise ValueError("not a valid host and port")
    if not opaque and _BAD_ESCAPE.search(url.netloc + url.path):
        raise ValueError("not a valid escape")
    return url
