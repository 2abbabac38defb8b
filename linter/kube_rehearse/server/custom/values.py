"""Checks a value against a CRD's schema.

A compiled validator says yes to most values at once. jsonschema looks at the rest: it forgives what is
unknown or ratcheted, and says what is wrong.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from kube_rehearse.model.display import some
from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, holds_unknown
from kube_rehearse.server.custom.correlation import ABSENT, Place
from kube_rehearse.server.custom.formats import is_checked_by
from kube_rehearse.server.custom.json_schema import OWN_KEYWORDS, json_schema_of
from kube_rehearse.server.custom.memo import per_schema

MOST_FAULTS = 100
_MESSAGES = {
    "additionalProperties": "must have no fields",
    "anyOf": "must match at least one of the forms that its CRD allows",
    "exclusiveMaximum": "must be less than {}",
    "exclusiveMinimum": "must be greater than {}",
    "goFormat": "must have the format {}",
    "goMultipleOf": "must be a multiple of {}",
    "goPattern": "must match the pattern {}",
    "maximum": "must be at most {}",
    "maxItems": "must have at most {} items",
    "maxLength": "must be at most {} characters",
    "maxProperties": "must have at most {} fields",
    "minimum": "must be at least {}",
    "minItems": "must have at least {} items",
    "minLength": "must be at least {} characters",
    "minProperties": "must have at least {} fields",
    "not": "has a form that its CRD forbids",
    "oneOf": "must match exactly one of the forms that its CRD allows",
}
# `if` holds allOf, anyOf, oneOf and not, inside which nothing is ratcheted.
_LOOK_AT_THE_WHOLE = ("enum", "goEnum", "if")
_NOUNS = {"array": "a list", "boolean": "true or false", "integer": "an integer", "object": "a mapping"}


class _Forgiven:
    """Stands in for an unchanged value, which the server does not check again."""

    def __init__(self, value: Any) -> None:
        self.value = value


def check_values(place: Place, version: KubeVersion | None, *, ratchet: bool = False) -> list[Refusal]:
    """Raises TooCostlyError if a pattern is past our limits."""
    return [] if is_plainly_valid(place.schema, place.value) else explain(place, version, ratchet=ratchet)


def is_plainly_valid(schema: Json, value: Any) -> bool:
    validator = _compiled(schema)
    try:
        return validator is not None and bool(validator.is_valid(value))
    except ValueError:
        # It holds an Unknown.
        return False


def explain(place: Place, version: KubeVersion | None, *, ratchet: bool = False) -> list[Refusal]:
    value = _with_unchanged_forgiven(place) if ratchet else place.value
    errors = _exact_validator()(json_schema_of(place.schema)).iter_errors(value)
    refusals = (
        refusal for error in errors if _is_checked(error, version) for refusal in _refusals(error, place)
    )
    return list({(found.path, found.message): found for found in islice(refusals, MOST_FAULTS)}.values())


def _with_unchanged_forgiven(place: Place) -> Any:
    if place.old is ABSENT or place.path in (("apiVersion",), ("kind",)):
        return place.value
    if place.is_unchanged():
        return _Forgiven(place.value)
    if not isinstance(place.value, dict | list):
        return place.value
    value: Any = place.value.copy()
    for part in place.parts():
        value[part.path[-1]] = _with_unchanged_forgiven(part)
    return value


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _restored(field) for name, field in value.items()}
    if isinstance(value, list):
        return [_restored(item) for item in value]
    return value.value if isinstance(value, _Forgiven) else value


def _is_checked(error: Any, version: KubeVersion | None) -> bool:
    if error.validator in ("minimum", "maximum") and isinstance(error.instance, int):
        # The server cuts the fraction off a bound before it compares an integer.
        return error.instance != int(error.validator_value)
    return bool(error.validator != "goFormat" or is_checked_by(version, error.validator_value))


def _refusals(error: Any, place: Place) -> Iterator[Refusal]:
    path = (*place.path, *error.absolute_path)
    keyword, wanted, value = error.validator, error.validator_value, error.instance
    shown = None if isinstance(value, dict | list) else value
    if keyword == "required":
        yield from (
            Refusal(Reason.REQUIRED, (*path, name), "is required") for name in wanted if name not in value
        )
    elif keyword == "type":
        names = [name for name in wanted if name != "null" and (name != "array" or name == wanted[0])]
        message = "must be " + " or ".join(_NOUNS.get(name, f"a {name}") for name in names)
        yield Refusal(Reason.WRONG_TYPE, path, message, new=shown, wants_text="string" in names)
    elif keyword == "goMultipleOf" and isinstance(value, int) and wanted < 1:
        yield Refusal(
            Reason.INVALID, path, f"cannot be whole, as the server checks multipleOf {wanted}", new=shown
        )
    elif keyword in ("enum", "goEnum"):
        yield Refusal(Reason.INVALID, path, f"must be one of {some(wanted, 12)}", new=shown)
    else:
        yield Refusal(Reason.INVALID, path, _MESSAGES[keyword].format(wanted), new=shown)


@per_schema
def _compiled(schema: Json) -> Any:
    """None where jsonschema-rs has no build, or does not take the schema."""
    try:
        import jsonschema_rs

        keywords = {name: _compiled_keyword(check) for name, check in OWN_KEYWORDS.items()}
        return jsonschema_rs.Draft7Validator(json_schema_of(schema), keywords=keywords)
    except (ImportError, ValueError):
        return None


def _compiled_keyword(check: Callable[[Any, Any], bool]) -> Any:
    class Keyword:
        def __init__(self, _schema: Json, wanted: Any, _path: Any) -> None:
            self.wanted = wanted

        def validate(self, value: Any) -> None:
            if not check(self.wanted, value):
                raise ValueError

    return Keyword


@cache
def _exact_validator() -> Any:
    from jsonschema import Draft7Validator, ValidationError, validators

    def own(check: Callable[[Any, Any], bool]) -> Any:
        return lambda _validator, wanted, value, _schema: (
            [] if check(wanted, value) else [ValidationError("")]
        )

    def lenient(name: str, keyword: Any) -> Any:
        def check(validator: Any, wanted: Any, value: Any, schema: Json) -> Any:
            if isinstance(value, Unknown | _Forgiven):
                return []
            if name in _LOOK_AT_THE_WHOLE:
                value = _restored(value)
                if holds_unknown(value):
                    return []
            return keyword(validator, wanted, value, schema)

        return check

    keywords = {**Draft7Validator.VALIDATORS, **{name: own(check) for name, check in OWN_KEYWORDS.items()}}
    return validators.extend(Draft7Validator, {name: lenient(name, keywords[name]) for name in keywords})  # type: ignore[no-untyped-call]
