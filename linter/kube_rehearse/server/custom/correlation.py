"""Pairs the parts of a custom resource with those of its stored self, as ratcheting and `oldSelf` need."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.schemas import (
    EMBEDDED,
    LIST_TYPE,
    NO_SCHEMA,
    RULES,
    children,
    field_schema,
    item_schema,
    map_key,
)

ABSENT: Any = object()
"""As an old value: nothing in the stored object corresponds."""


class Place(NamedTuple):
    path: FieldPath
    schema: Json
    value: Any
    old: Any = ABSENT
    parent: "Place | None" = None

    def parts(self) -> Iterator["Place"]:
        """The fields or items that the schema describes. Only a list of type `map` pairs its items."""
        path, schema, value, old, _ = self
        if isinstance(value, dict):
            old_fields = old if isinstance(old, dict) else {}
            for name, field in value.items():
                if (child := field_schema(schema, name)) is not None and child is not NO_SCHEMA:
                    yield Place((*path, name), child, field, old_fields.get(name, ABSENT), self)
        elif isinstance(value, list):
            keyed = isinstance(old, list) and schema.get(LIST_TYPE) == "map"
            old_items = {map_key(item, schema): item for item in reversed(old)} if keyed else {}
            old_items.pop(None, None)
            for index, item in enumerate(value):
                old_item = old_items.get(map_key(item, schema), ABSENT) if keyed else ABSENT
                yield Place((*path, index), item_schema(schema), item, old_item, self)

    def is_unchanged(self) -> bool:
        """A field that the schema does not describe counts as changed, but in a list that is one unit."""
        value, old = self.value, self.old
        if type(value) is not type(old) and not (isinstance(value, str) and isinstance(old, str)):
            return False
        if isinstance(value, dict) or (isinstance(value, list) and self.schema.get(LIST_TYPE) == "map"):
            parts = list(self.parts())
            return len(parts) == len(value) == len(old) and all(part.is_unchanged() for part in parts)
        return bool(value == old)

    def is_ratcheted(self) -> bool:
        """Whether the server forgives a fault here, since the stored object has it too."""
        place = self
        while place.old is ABSENT and place.parent:
            place = place.parent
        return place.is_unchanged()


def places_with(keyword: str, root: Place) -> Iterator[Place]:
    """Every value at or below a place whose schema has the keyword, outer ones first."""
    pending = [root] if keyword in keywords_within(root.schema) else []
    while pending:
        place = pending.pop()
        if place.schema.get(keyword, "atomic") != "atomic":
            yield place
        if keyword in _keywords_below(place.schema):
            pending += reversed([part for part in place.parts() if keyword in keywords_within(part.schema)])


@per_schema
def keywords_within(schema: Json) -> frozenset[str]:
    own = (keyword for keyword in (EMBEDDED, LIST_TYPE, RULES) if schema.get(keyword, "atomic") != "atomic")
    return _keywords_below(schema).union(own)


@per_schema
def _keywords_below(schema: Json) -> frozenset[str]:
    return frozenset().union(*(keywords_within(child) for _, child in children(schema)))
