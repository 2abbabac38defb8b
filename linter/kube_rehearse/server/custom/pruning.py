"""What the server makes of a custom resource as it reads it: unknown fields go, and defaults come."""

from collections import defaultdict
from operator import is_
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig_map
from kube_rehearse.server.custom.keywords import PRESERVE
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.schemas import EMBEDDED, META_FIELDS, field_schema, item_schema

MOST_DEFAULTED = 3 << 20
"""In characters. Defaults inside defaults multiply, and no server stores an object this large."""


class Pruned(NamedTuple):
    path: FieldPath
    parent: Json
    """The schema that lacks the field."""


def shape(body: Json, schema: Json) -> tuple[Json, list[Pruned]]:
    """The resource pruned and defaulted, sharing all that stays the same. Metadata is left alone."""
    shaper = _Shaper()
    return shaper.mapping(body, schema, (), keep=False, resource=True), shaper.pruned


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


def unknown_fields(value: Any, schema: Json) -> list[Pruned]:
    """Of a part of a resource."""
    shaper = _Shaper()
    shaper.value(value, schema, ())
    return shaper.pruned


class _Shaper:
    def __init__(self) -> None:
        self.pruned: list[Pruned] = []
        self.added = 0

    def value(self, value: Any, schema: Json, path: FieldPath, *, keep: bool = False) -> Any:
        """`keep` comes down from a list that preserves the unknown fields of its items."""
        if value is None:
            return None if "nullable" in schema else self._default(schema)
        if isinstance(value, dict):
            return self.mapping(value, schema, path, keep=keep, resource=EMBEDDED in schema)
        if not isinstance(value, list):
            return value
        keep, items = keep or bool(schema.get(PRESERVE)), item_schema(schema)
        shaped = [self.value(item, items, (*path, index), keep=keep) for index, item in enumerate(value)]
        return value if all(map(is_, shaped, value)) else shaped

    def mapping(self, value: Json, schema: Json, path: FieldPath, *, keep: bool, resource: bool) -> Json:
        keep = keep or bool(schema.get(PRESERVE))
        shaped, changed = {}, False
        for name, given in value.items():
            child = field_schema(schema, name)
            if (resource and name in META_FIELDS) or (child is None and keep):
                shaped[name] = given
            elif child is None:
                self.pruned.append(Pruned((*path, name), schema))
            elif type(given) is str:
                shaped[name] = given
            elif (field := self.value(given, child, (*path, name))) is not None or _keeps_null(child):
                shaped[name], changed = field, changed or field is not given
        for name, child in _fields_with_defaults(schema):
            if name not in shaped and (default := self._default(child)) is not None:
                shaped[name], changed = default, True
        return shaped if changed or len(shaped) != len(value) else value

    def _default(self, schema: Json) -> Any:
        if "default" not in schema:
            return None
        default, size = _shaped_default(schema)
        self.added += size
        return default if self.added <= MOST_DEFAULTED else None


def _keeps_null(schema: Json) -> bool:
    return not schema or "nullable" in schema


@per_schema
def _fields_with_defaults(schema: Json) -> list[tuple[str, Json]]:
    return [(name, child) for name, child in dig_map(schema, "properties").items() if "default" in child]


@per_schema
def _shaped_default(schema: Json) -> tuple[Any, int]:
    """With the defaults inside it filled in, and its size in characters."""
    shaper = _Shaper()
    default = shaper.value(schema["default"], schema, ())
    return default, len(repr(schema["default"])) + shaper.added
