"""Turns a CRD's schema into the JSON Schema that means the same.

Only the keywords named here carry over, so that no `$ref` or `$schema` ever reaches a validator.
"""

from collections.abc import Callable
from math import isclose, isfinite, modf
from typing import Any

from kube_rehearse.model.values import Json
from kube_rehearse.server.cel import patterns
from kube_rehearse.server.custom import formats
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.schemas import INT_OR_STRING, TYPES
from kube_rehearse.server.merge.go_json import same

_COUNTS = ("maxLength", "minLength", "maxItems", "minItems", "maxProperties", "minProperties")
_BOUNDS = {"maximum": "exclusiveMaximum", "minimum": "exclusiveMinimum"}


def _matches(pattern: str, value: Any) -> bool:
    return not isinstance(value, str) or bool(
        patterns.matcher_for(pattern, value).search(patterns.utf8(value))
    )


def _is_multiple(factor: float, value: Any) -> bool:
    if type(value) not in (int, float) or not 0 < factor < 1e300 or abs(value) > 1e300:
        return True
    if isinstance(value, int):
        # The server cuts the fraction off the factor, and refuses every integer if nothing is left.
        return factor >= 1 and value % int(factor) == 0
    return not isfinite(value / factor) or isclose(value / factor, round(value / factor), abs_tol=1e-9)


def _is_listed(entries: list[Any], value: Any) -> bool:
    """The server cuts the fraction off a number before it compares it with an integer."""
    whole = modf(value)[1] if isinstance(value, float) else value
    return any(same(entry, whole if type(entry) is int else value) for entry in entries)


def _has_format(name: str, value: Any) -> bool:
    if name == "int32":
        return type(value) not in (int, float) or -(2**31) <= value < 2**31
    return not isinstance(value, str) or formats.conforms(value, name)


OWN_KEYWORDS: dict[str, Callable[[Any, Any], bool]] = {
    "goPattern": _matches,
    "goEnum": _is_listed,
    "goFormat": _has_format,
    "goMultipleOf": _is_multiple,
}
"""Where the server and JSON Schema differ. Each takes the keyword's value and the value to check."""


@per_schema
def json_schema_of(schema: Json) -> Json:
    return _translate(schema)


def _translate(schema: Json) -> Json:
    result = _scalar_keywords(schema)
    if types := _types(schema):
        result["type"] = types
    if "properties" in schema:
        result["properties"] = {name: _translate(child) for name, child in schema["properties"].items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            result[keyword] = _translate(schema[keyword])
    if schema.get("additionalProperties") is False:
        result["additionalProperties"] = False
    logic: Json = {
        keyword: [_translate(branch) for branch in schema[keyword]]
        for keyword in ("allOf", "anyOf", "oneOf")
        if keyword in schema
    }
    if "not" in schema:
        logic["not"] = _translate(schema["not"])
    return {**result, "if": {"type": "null"}, "else": logic} if logic else result


def _types(schema: Json) -> list[str]:
    types = ["integer", "string"] if schema.get(INT_OR_STRING) else [schema.get("type", "")]
    if types[0] not in TYPES:
        return []
    if types == ["string"] and formats.is_checked(schema.get("format", "")):
        # An oversight of the server's.
        types.append("array")
    return [*types, "null"] if schema.get("nullable") else types


def _scalar_keywords(schema: Json) -> Json:
    result: Json = {}
    for keyword, value in schema.items():
        if keyword in _COUNTS:
            result[keyword] = max(0, value)
        elif keyword in _BOUNDS:
            result[_BOUNDS[keyword] if schema.get(_BOUNDS[keyword]) else keyword] = value
        elif keyword == "required":
            result[keyword] = list(dict.fromkeys(value))
        elif keyword == "enum":
            # Null matches no entry, not even a null.
            has_integer = any(type(entry) is int for entry in value)
            result["goEnum" if has_integer else keyword] = [entry for entry in value if entry is not None]
        elif keyword == "pattern":
            result["goPattern"] = value
        elif keyword == "multipleOf":
            result["goMultipleOf"] = value
    name = schema.get("format", "")
    kind = schema.get("type", "string")
    if (kind, name) == ("integer", "int32") or (kind == "string" and formats.is_checked(name)):
        result["goFormat"] = name
    return result
