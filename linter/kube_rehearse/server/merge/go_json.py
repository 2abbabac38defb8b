"""JSON as Go writes and compares it."""

import json
import re
from decimal import Decimal
from typing import Any

import orjson

from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.shortcuts import shortcut

_ESCAPED = "<>&\u2028\u2029"
# Whole floats and exponents are the numbers that orjson writes in another way.
_WHOLE_FLOAT = re.compile(rb"\.0[,}\]]")
_EXPONENT = re.compile(rb"0e[-+]?0+[,}\]]")
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
"""So that the search for an exponent starts with plain text, which is far quicker."""
_SURROGATE = lazy_pattern("[\ud800-\udfff]")


def encode(value: Any) -> str:
    try:
        data = _sorted_json(value)
    except orjson.JSONEncodeError:
        data = b""
    is_alike = data and not (_WHOLE_FLOAT.search(data) or _EXPONENT.search(data.translate(_DIGITS_AS_ZERO)))
    text = data.decode() if is_alike else _encode_slowly(value)
    for character in _ESCAPED:
        if character in text:
            text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def same(left: Any, right: Any) -> bool:
    """Equality that, unlike Python's, tells `true` from 1."""
    return left is right or (left == right and (_written_alike(left, right) or _booleans_agree(left, right)))


def _sorted_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


@shortcut(gives_up=False)
def _written_alike(left: Any, right: Any) -> bool:
    try:
        return _sorted_json(left) == _sorted_json(right)
    except orjson.JSONEncodeError:
        return False


def _booleans_agree(left: Any, right: Any) -> bool:
    if left is right:
        return True
    if isinstance(left, dict):
        return all(_booleans_agree(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(_booleans_agree, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def _encode_slowly(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_encode_slowly(str(key))}:{_encode_slowly(value[key])}" for key in sorted(value, key=str))
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_encode_slowly, value)) + "]"
    if isinstance(value, float):
        number = Decimal(repr(value)).normalize()
        return format(number, "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))
