"""Checks of names, labels, addresses and other text with a grammar."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.server.builtin import quantities
from kube_rehearse.server.builtin.checks import between, each, entries, holds, one_of, shape, since, when
from kube_rehearse.server.builtin.review import Check, Review

LABEL_PATTERN = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
SUBDOMAIN_PATTERN = rf"{LABEL_PATTERN}(?:\.{LABEL_PATTERN})*"
_NAME_PATTERN = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?"
_ENDS = "starting and ending with a letter or digit"


def matcher(pattern: str, longest: int = 1 << 20) -> Callable[[str], bool]:
    """A test of the whole text. The pattern is compiled on first use, and answers are remembered."""
    whole = lazy_pattern(pattern)
    return lru_cache(maxsize=1024)(lambda text: len(text) <= longest and whole.fullmatch(text) is not None)


is_dns_label = matcher(LABEL_PATTERN, 63)
is_dns_subdomain = matcher(SUBDOMAIN_PATTERN, 253)
is_label_value = matcher(f"(?:{_NAME_PATTERN})?", 63)
is_config_key = matcher(r"(?!\.$|\.\.)[-._a-zA-Z0-9]+", 253)
is_port_name = matcher(r"(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*", 15)
is_percentage = matcher(r"[0-9]+%", 20)
is_count = matcher(r"[0-9]+", 18)


@lru_cache(maxsize=1024)
def is_qualified_name(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_dns_subdomain(prefix))


def is_ip(text: str, *, strict: bool = False) -> bool:
    """Unless strict, the server lets the numbers of an IPv4 address have leading zeros."""
    from ipaddress import ip_address

    plain = text if strict else re.sub(r"(?<![0-9a-fA-F])0+(?=[0-9])", "", text)
    try:
        address = ip_address(plain)
    except ValueError:
        return False
    return "%" not in text and not (strict and getattr(address, "ipv4_mapped", None))


DNS_LABEL = holds(is_dns_label, f"must be at most 63 lower-case letters, digits and '-', {_ENDS}")
DNS_1035_LABEL = holds(
    lambda text: is_dns_label(text) and text[0].isalpha(),
    "must be at most 63 lower-case letters, digits and '-', starting with a letter and not ending with '-'",
)
DNS_SUBDOMAIN = holds(
    is_dns_subdomain, f"must be at most 253 lower-case letters, digits, '-' and '.', {_ENDS}"
)
PATH_SEGMENT = holds(
    lambda text: text not in (".", "..") and "/" not in text and "%" not in text,
    "must not be '.' or '..', nor contain '/' or '%'",
)
_QUALIFIED = f"at most 63 letters, digits, '-', '_' and '.', {_ENDS}, after an optional domain and '/'"
QUALIFIED_NAME = holds(is_qualified_name, f"must be {_QUALIFIED}")
LABEL_KEY = holds(is_qualified_name, f"must have a key of {_QUALIFIED}")
ANNOTATION_KEY = holds(lambda key: is_qualified_name(key.lower()), f"must have a key of {_QUALIFIED}")
LABEL_VALUE = holds(is_label_value, f"must be at most 63 letters, digits, '-', '_' and '.', {_ENDS}")
LABELS = entries(LABEL_KEY, LABEL_VALUE)
CONFIG_KEY = holds(is_config_key, "must be a key of at most 253 letters, digits, '-', '_' and '.'")
IP_ADDRESS = holds(is_ip, "must be an IP address")

PORT_NUMBER = between(1, 65535)
PORT_NAME = holds(is_port_name, "must be at most 15 lower-case letters, digits and single '-', with a letter")
PORT_NUMBER_OR_NAME = when(lambda port: isinstance(port, str), PORT_NAME, PORT_NUMBER)
PROTOCOL = one_of("TCP", "UDP", "SCTP")
WILDCARD_ALONE = holds(
    lambda items: "*" not in items or len(items) == 1, "cannot have '*' beside another item"
)

NOT_NEGATIVE_QUANTITY = holds(
    lambda text: text[0] != "-" or not quantities.parse(text), "must not be negative"
)
POSITIVE_QUANTITY = holds(lambda text: (quantities.parse(text) or 0) > 0, "must be more than zero")
COUNT_OR_PERCENTAGE = holds(
    lambda value: is_percentage(value) if isinstance(value, str) else value >= 0,
    "must be a number that is not negative, or a percentage such as 25%",
)
AT_MOST_100_PERCENT = holds(
    lambda value: not (isinstance(value, str) and is_percentage(value)) or int(value[:-1]) <= 100,
    "must not be more than 100%",
)


def values_fit_operator(term: dict[str, Any], path: FieldPath, review: Review) -> None:
    operator = term.get("operator")
    if operator in ("In", "NotIn") and "values" not in term:
        review.require((*path, "values"), f"is required when operator is {operator}")
    elif operator in ("Exists", "DoesNotExist") and "values" in term:
        review.refuse((*path, "values"), f"cannot be set when operator is {operator}")


def label_selector(value: Check) -> Check:
    """A LabelSelector, with this check of the values in its expressions."""
    term = shape(
        {
            "key": QUALIFIED_NAME,
            "operator": one_of("In", "NotIn", "Exists", "DoesNotExist"),
            "values": each(value),
        },
        values_fit_operator,
        required=("key", "operator"),
    )
    return shape({"matchLabels": LABELS, "matchExpressions": each(term)})


LABEL_SELECTOR = label_selector(since((1, 27), LABEL_VALUE))
WORKLOAD_SELECTOR = label_selector(LABEL_VALUE)
"""Every version checks the values in a selector that it must evaluate."""


def as_prefix(name: Check) -> Check:
    """For the start of a name, which may end with a dash."""

    def check(text: str, path: FieldPath, review: Review) -> None:
        name(f"{text[:-2]}a" if len(text) > 1 and text.endswith("-") else text, path, review)

    return check
