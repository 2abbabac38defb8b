"""The ways in which a CRD's new schema is stricter than its old one."""

from collections.abc import Iterator
from typing import NamedTuple

from kube_rehearse.model.display import some
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, without
from kube_rehearse.server.custom.keywords import PRESERVE
from kube_rehearse.server.custom.schemas import INT_OR_STRING, LIST_TYPE, RULES, children

_UPPER_BOUNDS = ("maximum", "maxLength", "maxItems", "maxProperties")
_LOWER_BOUNDS = ("minimum", "minLength", "minItems", "minProperties")
_CONSTRAINTS = ("pattern", "format", "multipleOf", "exclusiveMaximum", "exclusiveMinimum")
_NOT_LIMITS = ("description", "properties", "items", "additionalProperties")
_WIDER_TYPES = {"integer": ("number", INT_OR_STRING), "string": (INT_OR_STRING,)}


class Tightening(NamedTuple):
    path: FieldPath
    """Into the schema."""
    field: str
    """As users know it, such as `spec.ports[*].name`."""
    what: str
    likely_to_harm: bool
    """It breaks the ordinary use of the field, and not only values at the edge."""


def tightenings(old: Json, new: Json, path: FieldPath = (), field: str = "") -> Iterator[Tightening]:
    """Both schemas must be well formed. A description is no part of what is compared."""
    if old == new:
        return
    # A controller writes the status afresh.
    written_by_users = path[:2] != ("properties", "status")
    if without(old, *_NOT_LIMITS) != without(new, *_NOT_LIMITS):
        for what, likely in _stricter(old, new):
            yield Tightening(path, field or "the object", what, likely and written_by_users)
        if _narrows_type(old, new):
            return
    for steps, old_child in children(old):
        name = f"{field}.{steps[1]}".lstrip(".") if steps[0] == "properties" else f"{field}[*]"
        new_child = dig(new, *steps)
        if new_child is None and steps[0] == "properties":
            new_child = new.get("additionalProperties")
        if isinstance(new_child, dict):
            yield from tightenings(old_child, new_child, (*path, *steps), name)
        elif not new_child and not new.get(PRESERVE) and name not in ("apiVersion", "kind", "metadata"):
            yield Tightening(path, name, "is removed", written_by_users and name != "status")


def _stricter(old: Json, new: Json) -> Iterator[tuple[str, bool]]:
    if _narrows_type(old, new):
        yield f"changes its type from {old.get('type', 'any')} to {new.get('type', 'int-or-string')}", True
        return
    for name in new.get("required", ()):
        if name not in old.get("required", ()) and dig(new, "properties", name, "default") is None:
            yield f"now requires {name}", True
    if old.get(PRESERVE) and not new.get(PRESERVE):
        yield "no longer keeps unknown fields", True
    if "enum" in new and "enum" not in old:
        yield f"now allows only {some(new['enum'])}", False
    elif "enum" in new:
        allowed = set(map(repr, new["enum"]))
        if dropped := [value for value in old["enum"] if repr(value) not in allowed]:
            yield f"no longer allows {some(dropped)}", True
    yield from ((what, False) for what in (*_tighter_bounds(old, new), *_other_limits(old, new)))


def _narrows_type(old: Json, new: Json) -> bool:
    before, after = (INT_OR_STRING if INT_OR_STRING in one else one.get("type", "") for one in (old, new))
    return after not in ("", before, *_WIDER_TYPES.get(before, ()))


def _tighter_bounds(old: Json, new: Json) -> Iterator[str]:
    for keyword in (*_UPPER_BOUNDS, *_LOWER_BOUNDS):
        sign = 1 if keyword in _UPPER_BOUNDS else -1
        if keyword in new and (keyword not in old or sign * new[keyword] < sign * old[keyword]):
            yield f"now has {keyword} {new[keyword]}"


def _other_limits(old: Json, new: Json) -> Iterator[str]:
    for keyword in _CONSTRAINTS:
        if keyword in new and new[keyword] != old.get(keyword):
            yield f"has a new {keyword}"
    if old.get("default") != new.get("default"):
        yield "has a new default" if "default" in new else "loses its default"
    if "nullable" in old and "nullable" not in new:
        yield "can no longer be null"
    if new.get(LIST_TYPE, "atomic") not in ("atomic", old.get(LIST_TYPE)):
        yield "can no longer hold duplicates"
    if {rule["rule"] for rule in new.get(RULES, ())} - {rule["rule"] for rule in old.get(RULES, ())}:
        yield "has a new validation rule"
