"""JSON: one value, or several written one after the other."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import orjson

from kube_rehearse.manifests.syntax.errors import MAX_DEPTH, ParseError, too_deep
from kube_rehearse.manifests.syntax.scalars import as_sent

_BLANKS = re.compile(r"[ \t\r\n]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_DEEPEST_THAT_ORJSON_WRITES = 254


def values_of(text: str) -> Iterator[tuple[Any, int, int, bool]]:
    """Each value with its start and end, and whether it repeats a key."""
    repeats = False

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeats
        built = dict(pairs)
        repeats |= len(built) < len(pairs)
        return built

    decoder = json.JSONDecoder(
        object_pairs_hook=mapping, parse_int=_number, parse_float=_number, parse_constant=_number
    )
    end = 0
    while (start := _BLANKS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        repeats = False
        try:
            value, end = decoder.raw_decode(text, start)
            if _SURROGATE_ESCAPE.search(text, start, end):
                value = _without_lone_surrogates(value)
        except json.JSONDecodeError as error:
            message = f"not valid JSON: {error.msg.removesuffix(' at')}"
            raise ParseError(message, error.lineno - 1, error.colno - 1) from None
        except ValueError:
            raise ParseError("a number is too large, or is NaN", text.count("\n", 0, start)) from None
        except RecursionError:
            raise too_deep(text.count("\n", 0, start)) from None
        if is_too_deep(value):
            raise too_deep(text.count("\n", 0, start))
        yield value, start, end, repeats


def is_too_deep(value: Any) -> bool:
    """orjson's own limit does the counting, ten times quicker than a walk in Python."""
    for _ in range(_DEEPEST_THAT_ORJSON_WRITES - MAX_DEPTH):
        value = [value]
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        return True
    return False


def _number(text: str) -> int | float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return as_sent(int(text) if text.lstrip("-").isdigit() else number)


def _without_lone_surrogates(value: Any) -> Any:
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
