"""What the server makes of a custom resource as it reads it: unknown fields go, and defaults come."""

from collections import defaultdict
from difflib import get_close_matches
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig_map
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.schemas import (
    EMBEDDED,
    META_FIELDS,
    PRESERVE,
    field_schema,
    item_schema,
)


class Pruned(NamedTuple):
    path: FieldPath
    parent: Json
    """The schema that lacks the field."""

    def closest_field(self) -> str:
        known = {name.lower(): name for name in dig_map(self.parent, "properties")}
        return "".join(
            known[name] for name in get_close_matches(str(self.path[-1]).lower()[:100], known, 1, 0.7)
        )


def shape(body: Json, schema: Json) -> tuple[Json, list[Pruned]]:
    """The resource pruned and defaulted, sharing all that stays the same. Metadata is left alone."""
    pruned: list[Pruned] = []
    return _shape_object(body, schema, (), pruned, keep=False, resource=True), pruned


def prune(body: Json, schema: Json) -> Json:
    """The resource without its unknown fields, and with no defaults added."""
    pruned: Json = _without(body, [field.path for field in shape(body, schema)[1]])
    return pruned


def _without(value: Any, paths: list[FieldPath]) -> Any:
    if not paths or not isinstance(value, dict | list):
        return value
    below = defaultdict(list)
    for path in paths:
        below[path[0]].append(path[1:])
    if isinstance(value, list):
        return [_without(item, below[index]) for index, item in enumerate(value)]
    return {name: _without(field, below[name]) for name, field in value.items() if () not in below[name]}


def shape_value(value: Any, schema: Json) -> tuple[Any, list[Pruned]]:
    """The same for a part of a resource."""
    pruned: list[Pruned] = []
    return _shape(value, schema, (), pruned, keep=False), pruned


def _shape(value: Any, schema: Json, path: FieldPath, pruned: list[Pruned], *, keep: bool) -> Any:
    """`keep` comes down from a list that preserves the unknown fields of its items."""
    if isinstance(value, dict):
        return _shape_object(value, schema, path, pruned, keep=keep, resource=bool(schema.get(EMBEDDED)))
    if not isinstance(value, list):
        return value
    keep, items = keep or bool(schema.get(PRESERVE)), item_schema(schema)
    filler = None if items.get("nullable") else items.get("default")
    shaped = [
        _shape(filler if item is None else item, items, (*path, index), pruned, keep=keep)
        for index, item in enumerate(value)
    ]
    return value if all(one is other for one, other in zip(shaped, value, strict=True)) else shaped


def _shape_object(
    value: Json, schema: Json, path: FieldPath, pruned: list[Pruned], *, keep: bool, resource: bool
) -> Json:
    keep = keep or bool(schema.get(PRESERVE))
    shaped, changed = {}, False
    for name, given in value.items():
        child, field = field_schema(schema, name), given
        if (resource and name in META_FIELDS) or (child is None and keep):
            shaped[name] = given
            continue
        if child is None:
            pruned.append(Pruned((*path, name), schema))
            changed = True
            continue
        if given is None and child and not child.get("nullable"):
            changed, field = True, child.get("default")
            if field is None:
                continue
        if isinstance(field, dict | list):
            field = _shape(field, child, (*path, name), pruned, keep=False)
            changed = changed or field is not given
        shaped[name] = field
    for name, default in _defaults_of(schema):
        if name not in shaped:
            shaped[name], changed = default, True
    return shaped if changed else value


@per_schema
def _defaults_of(schema: Json) -> list[tuple[str, Any]]:
    fields = dig_map(schema, "properties").items()
    return [(name, shape_value(child["default"], child)[0]) for name, child in fields if "default" in child]
