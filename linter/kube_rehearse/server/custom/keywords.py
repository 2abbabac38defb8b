"""Decodes a CRD's schema as the server does, so that all other code can trust its shape."""

from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown
from kube_rehearse.server.hints import unknown_field

PRESERVE = "x-kubernetes-preserve-unknown-fields"

_NUMBER = (int, float)
_ANY = (str, int, float, bool, list, dict)
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("id", "$schema", "$ref", "description", "type", "format", "title", "pattern"), (str,)),
    **dict.fromkeys(("x-kubernetes-list-type", "x-kubernetes-map-type"), (str,)),
    **dict.fromkeys(("maximum", "minimum", "multipleOf"), _NUMBER),
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), (int,)),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), (int,)),
    **dict.fromkeys(("exclusiveMaximum", "exclusiveMinimum", "uniqueItems", "nullable"), (bool,)),
    **dict.fromkeys((PRESERVE, "x-kubernetes-embedded-resource"), (bool,)),
    "x-kubernetes-int-or-string": (bool,),
    **dict.fromkeys(("enum", "required", "allOf", "anyOf", "oneOf"), (list,)),
    **dict.fromkeys(("x-kubernetes-list-map-keys", "x-kubernetes-validations"), (list,)),
    **dict.fromkeys(("properties", "patternProperties", "definitions", "dependencies"), (dict,)),
    **dict.fromkeys(("not", "externalDocs"), (dict,)),
    **dict.fromkeys(("additionalProperties", "additionalItems"), (dict, bool)),
    **dict.fromkeys(("default", "example"), _ANY),
    "items": (dict, list),
}
_RULE_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("rule", "message", "messageExpression", "reason", "fieldPath"), (str,)),
    "optionalOldSelf": (bool,),
}
# The server keeps these when they are zero, empty or false, and drops any other.
_KEPT_WHEN_EMPTY = frozenset(
    {"default", "example", "items", "not", "additionalProperties", "additionalItems", "externalDocs", "$ref"}
    | {PRESERVE, "x-kubernetes-list-type", "x-kubernetes-map-type"}
    | {"dependencies", "rule", "reason", "optionalOldSelf"}
    | {keyword for keyword, types in _TYPES.items() if types in (_NUMBER, (int,))}
)
_NOUNS = {str: "a string", int: "a number", bool: "true or false", list: "a list", dict: "a mapping"}


def decode_schema(schema: Any, path: FieldPath = ()) -> tuple[Json, list[Refusal]]:
    """The schema without unknown, empty and wrongly typed keywords, and a refusal for the first and last."""
    refusals: list[Refusal] = []
    return _schema(schema, path, refusals, strict=True), refusals


def _schema(given: Any, path: FieldPath, refusals: list[Refusal], *, strict: bool) -> Json:
    if isinstance(given, Unknown):
        return {PRESERVE: True}  # which lets any value pass
    schema = _fields(given, _TYPES, path, refusals, strict=strict)
    for keyword, value in schema.items():
        if type(value) is str:
            continue
        here = (*path, keyword)
        if keyword == "properties":
            schema[keyword] = {
                name: _schema(child, (*here, name), refusals, strict=strict) for name, child in value.items()
            }
        elif keyword in ("items", "additionalProperties", "not") and isinstance(value, dict):
            # Below the first two, the server drops unknown keywords without a word.
            schema[keyword] = _schema(value, here, refusals, strict=strict and keyword == "not")
        elif keyword in ("allOf", "anyOf", "oneOf"):
            schema[keyword] = [
                _schema(child, (*here, index), refusals, strict=strict) for index, child in enumerate(value)
            ]
        elif keyword == "x-kubernetes-validations":
            schema[keyword] = [
                {"rule": ""} | _fields(rule, _RULE_TYPES, (*here, index), refusals, strict=strict)
                for index, rule in enumerate(value)
                if not isinstance(rule, Unknown)
            ]
        elif keyword in ("required", "x-kubernetes-list-map-keys"):
            schema[keyword] = [name or "" for name in value if isinstance(name, str | None)]
            if len(schema[keyword]) < len(value):
                refusals.append(Refusal(Reason.WRONG_TYPE, here, "must be a list of strings"))
    return schema


def _fields(
    given: Any, types: dict[str, tuple[type, ...]], path: FieldPath, refusals: list[Refusal], *, strict: bool
) -> Json:
    if not isinstance(given, dict):
        if given is not None:
            refusals.append(Refusal(Reason.WRONG_TYPE, path, "must be a mapping"))
        return {}
    kept = {}
    for keyword, value in given.items():
        allowed = types.get(keyword)
        if allowed is None:
            if strict:
                refusals.append(unknown_field((*path, keyword), types, len(refusals)))
        elif type(value) in allowed or (isinstance(value, str) and str in allowed):
            if value or keyword in _KEPT_WHEN_EMPTY:
                kept[keyword] = value
        elif allowed == (int,) and isinstance(value, float) and value.is_integer():
            kept[keyword] = int(value)
        elif keyword == PRESERVE and isinstance(value, Unknown):
            kept[keyword] = True
        elif value is not None and not isinstance(value, Unknown):
            message = f"must be {_NOUNS[allowed[0]]}"
            refusals.append(
                Refusal(Reason.WRONG_TYPE, (*path, keyword), message, new=value, wants_text=str in allowed)
            )
    return kept
