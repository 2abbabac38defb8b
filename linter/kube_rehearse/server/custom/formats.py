"""The string formats that the server checks in a custom resource. It ignores any other."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from fractions import Fraction

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.server.builtin.formats import is_dns_label, is_dns_subdomain, is_ip, matcher
from kube_rehearse.server.cel.addresses import parse_request_url

_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)", re.ASCII)
_NANOSECONDS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": 10**9}
_NANOSECONDS |= {"m": 60 * 10**9, "h": 3600 * 10**9}
_GO_TERM = re.compile(r"([0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(ns|[uµμ]s|ms|s|m|h)")
_GO_DURATION = re.compile(rf"[+-]?(?:0|(?>(?:{_GO_TERM.pattern})+))")
# The server also takes words, anywhere in the text: "3 days", "1w".
_WORDED_DURATION = re.compile(
    r"[0-9]\s*+(?:(?:ns|us|µs|ms|s|m|h|hr|d|w|wk)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)", re.I
)
_HOST_LETTER = r"[a-zA-Z0-9$+<=>^`|~\x80-\U0010ffff]"
_HOST_LABEL = rf"{_HOST_LETTER}(?:(?:{_HOST_LETTER}|-){{0,61}}{_HOST_LETTER})?"
_TOP_DOMAIN = r"[^\W\d_]{2,63}"
_OCTET = r"\s*(?:0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*"


def is_date(text: str) -> bool:
    # Go has a year 0, and Python has not.
    return bool(_DATE.fullmatch(text) and date.fromisoformat(re.sub("^0000", "2000", text)))


def is_date_time(text: str) -> bool:
    day, time, *_ = text.lower().split("t")
    return is_date(day) and _TIME.fullmatch(time) is not None


def parse_time(text: str) -> datetime:
    """Of a `date` or a `date-time`. Raises ValueError."""
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def parse_duration(text: str) -> int:
    """Go's notation, in nanoseconds. Raises ValueError."""
    if not _GO_DURATION.fullmatch(text):
        raise ValueError("not a duration")
    length = int(sum(Fraction(number) * _NANOSECONDS[unit] for number, unit in _GO_TERM.findall(text)))
    return -length if text.startswith("-") else length


def _is_cidr(text: str) -> bool:
    address, length = text.split("/")
    return is_ip(address) and length.isdecimal() and int(length) <= (128 if ":" in address else 32)


def _uuid(version: str, variant: str) -> Callable[[str], bool]:
    x = "[0-9a-f]"
    return matcher(rf"(?i){x}{{8}}-?{x}{{4}}-?[{version}]{x}{{3}}-?[{variant}]{x}{{3}}-?{x}{{12}}")


# Keyed without dashes, as the server looks them up. A check may raise ValueError to say no.
_FORMATS: dict[str, Callable[[str], object]] = {
    "bsonobjectid": matcher(r"[0-9a-fA-F]{24}"),
    "byte": matcher(r"(?=.)(?>(?:[A-Za-z0-9+/]{4})*)(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", 1 << 30),
    "cidr": _is_cidr,
    "date": is_date,
    "datetime": is_date_time,
    "duration": lambda text: _GO_DURATION.fullmatch(text) or _WORDED_DURATION.search(text),
    "email": lambda text: "@" in text[1:-1],
    "hexcolor": matcher(r"#?(?:[0-9a-fA-F]{3}){1,2}"),
    "hostname": matcher(rf"{_HOST_LETTER}-?{_HOST_LETTER}{{0,62}}|(?:{_HOST_LABEL}\.)+{_TOP_DOMAIN}", 255),
    "ipv4": lambda text: "." in text and is_ip(text),
    "ipv6": lambda text: ":" in text and is_ip(text),
    "k8slongname": is_dns_subdomain,
    "k8sshortname": is_dns_label,
    "mac": matcher(r"(?i)[\da-f]{2}([:-])[\da-f]{2}(?:\1[\da-f]{2}){4,18}|[\da-f]{4}(?:\.[\da-f]{4}){2,9}"),
    "rgbcolor": matcher(rf"rgb\({_OCTET},{_OCTET},{_OCTET}\)"),
    "ssn": matcher(r"\d{3}[- ]\d\d[- ]\d{4}"),
    "uri": parse_request_url,
    "uuid": _uuid("0-9a-f", "0-9a-f"),
    "uuid3": _uuid("3", "0-9a-f"),
    "uuid4": _uuid("4", "89ab"),
    "uuid5": _uuid("5", "89ab"),
}
_CHECKED_SINCE = {"k8slongname": (1, 35), "k8sshortname": (1, 35), "int32": (1, 36)}


def is_checked(name: str) -> bool:
    return name.replace("-", "") in _FORMATS


def is_checked_by(version: KubeVersion | None, name: str) -> bool:
    """Whether a server is certain to check a format that we do."""
    return (version or (1, 0)) >= _CHECKED_SINCE.get(name.replace("-", ""), (1, 0))


def conforms(text: str, name: str) -> bool:
    try:
        return bool(_FORMATS[name.replace("-", "")](text))
    except ValueError:
        return False
