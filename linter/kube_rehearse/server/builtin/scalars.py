"""How the server reads single values. Each reader gives the value as it would be written back."""

import binascii
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.server.builtin import quantities
from kube_rehearse_schemas.openapi import Schema

_TIME = lazy_pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.,]\d+)?(?:Z|[+-]\d\d:\d\d)", re.ASCII)


class Scalar(NamedTuple):
    read: Callable[[Any], Any]
    """Gives None for a value that does not fit."""
    expected: str
    zero: Any = None
    has_format: bool = False
    """It takes text, but not just any."""


def _exactly(kind: type) -> Callable[[Any], Any]:
    return lambda value: value if isinstance(value, kind) else None


def _integer(bits: int) -> Callable[[Any], int | None]:
    limit = 2 ** (bits - 1)

    def read(value: Any) -> int | None:
        whole = type(value) is int or (isinstance(value, float) and value.is_integer())
        return int(value) if whole and -limit <= value < limit else None

    return read


def low_32_bits(value: Any) -> int | None:
    number = _integer(64)(value)
    return None if number is None else (number + 2**31) % 2**32 - 2**31


def _number(value: Any) -> Any:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _base64(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    try:
        data = binascii.a2b_base64(value.replace("\n", "").replace("\r", ""), strict_mode=True)
    except ValueError:
        return None
    return binascii.b2a_base64(data, newline=False).decode()


def _time(precision: str) -> Callable[[Any], str | None]:
    def read(value: Any) -> str | None:
        match = _TIME.fullmatch(value) if isinstance(value, str) else None
        if match is None or (precision == "microseconds" and len(match[1] or "") != len(".000000")):
            return None
        try:
            moment = datetime.fromisoformat(value).astimezone(UTC)
        except (ValueError, OverflowError):
            return None
        return moment.isoformat(timespec=precision).replace("+00:00", "Z")

    return read


INT32 = Scalar(_integer(32), "a whole number that fits in 32 bits", 0)
STRING = Scalar(_exactly(str), "a string", "")
INT_OR_STRING = Scalar(
    lambda value: value if isinstance(value, str) else INT32.read(value), "a whole number or a string", 0
)
QUANTITY = Scalar(quantities.canonical, "a quantity such as 500m or 2Gi", "0", has_format=True)
LISTED_QUANTITY = QUANTITY._replace(read=lambda value: quantities.canonical(value, quantities.MILLI))
"""In a list of resources, amounts are rounded up to thousandths."""

_BY_NAME = {
    "Quantity": QUANTITY,
    "IntOrString": INT_OR_STRING,
    "Time": Scalar(_time("seconds"), "a time such as 2024-05-01T12:00:00Z", has_format=True),
    "MicroTime": Scalar(_time("microseconds"), "a time such as 2024-05-01T12:00:00.000000Z", has_format=True),
}
_BY_FORMAT = {"int32": INT32, "byte": Scalar(_base64, "base64 text", "", has_format=True)}
_BY_TYPE = {
    "string": STRING,
    "boolean": Scalar(_exactly(bool), "true or false", False),
    "integer": Scalar(_integer(64), "a whole number that fits in 64 bits", 0),
    "number": Scalar(_number, "a number", 0),
}


def scalar_for(schema: Schema) -> Scalar | None:
    return (
        _BY_NAME.get(schema.get("x-type", "").rpartition(".")[2])
        or _BY_FORMAT.get(schema.get("format", ""))
        or _BY_TYPE.get(schema.get("type", ""))
    )
