"""The difference between two objects, as a strategic merge patch."""

from collections import Counter, defaultdict
from itertools import zip_longest
from typing import Any, NamedTuple

from kube_rehearse.model.values import Json
from kube_rehearse.server.merge.directives import (
    DELETE_VALUES,
    PATCH,
    RETAIN_KEYS,
    SET_ORDER,
    field_schema,
    first_positions,
    item_schema,
    keys_of,
    merge_key_of,
    strategy_of,
)
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse.server.merge.go_json import same


class Differ(NamedTuple):
    """Reports what is added or changed, what is deleted, or both."""

    changes: bool
    deletions: bool

    def mappings(self, old: Json, new: Json, schema: Json, *, retain_keys: bool = False) -> Json:
        patch: Json = {}
        for name, value in new.items():
            before = old.get(name)
            if type(value) is str and value == before:
                continue
            try:
                if isinstance(value, dict) and isinstance(before, dict):
                    self._mapping_field(patch, name, before, value, field_schema(schema, name))
                elif isinstance(value, list) and isinstance(before, list):
                    self._list_field(patch, name, before, value, field_schema(schema, name))
                elif self.changes and (name not in old or not same(before, value)):
                    patch[name] = value
            except MergeError as error:
                raise error.inside(name) from None
        if self.deletions and not old.keys() <= new.keys():
            patch.update((name, None) for name in old if name not in new)
        if retain_keys and (patch or any(old[name] is not None for name in old if name not in new)):
            retained = sorted(name for name, value in new.items() if value is not None)
            patch.update({RETAIN_KEYS: retained} if retained else {})
        return patch

    def _mapping_field(self, patch: Json, name: str, old: Json, new: Json, schema: Json) -> None:
        strategy = strategy_of(schema)
        if strategy == "replace":
            patch.update({name: new} if self.changes else {})
        elif inner := self.mappings(old, new, schema, retain_keys=strategy == "retainKeys"):
            patch[name] = inner

    def _list_field(self, patch: Json, name: str, old: list[Any], new: list[Any], schema: Json) -> None:
        if "merge" not in strategy_of(schema):
            if self.changes and not same(old, new):
                patch[name] = new
        elif not old:
            if self.changes and new:
                patch[name] = new
        else:
            compare = self._keyed_lists if merge_key_of(schema) else self._plain_lists
            parts = compare(old, new, schema)
            patch.update((prefix + name, part) for prefix, part in parts.items() if part)

    def _plain_lists(self, old: list[Any], new: list[Any], schema: Json) -> dict[str, list[Any]]:
        before, after = Counter(keys_of(old, schema)), Counter(keys_of(new, schema))
        added = list((after - before).elements()) if self.changes else []
        deleted = sorted(before - after, key=str) if self.deletions else []
        # kubectl has sorted the old list by the time that it compares the two.
        reordered = deleted or (self.changes and sorted(old, key=str) != new)
        return {"": added, DELETE_VALUES: deleted, SET_ORDER: new if reordered else []}

    def _keyed_lists(self, old: list[Any], new: list[Any], schema: Json) -> dict[str, list[Any]]:
        name, of_item = merge_key_of(schema), item_schema(schema)
        retain_keys = "retainKeys" in strategy_of(schema)
        old_keys, new_keys = keys_of(old, schema), keys_of(new, schema)
        positions = first_positions(new_keys)
        items: list[Json] = []
        deletions: list[Json] = []
        in_step = old_keys == new_keys and len(positions) == len(new)
        for before, after in zip(old, new, strict=True) if in_step else _pairs(old, new, name):
            if after is None:
                deletions += [{name: before[name], PATCH: "delete"}] if self.deletions else []
            elif before is None:
                items += [after] if self.changes else []
            else:
                try:
                    inner = self.mappings(before, after, of_item, retain_keys=retain_keys)
                except MergeError as error:
                    raise error.inside(positions[after[name]]) from None
                items += [{**inner, name: after[name]}] if inner else []
        if in_step and not items:
            return {}
        items.sort(key=lambda item: positions[item[name]])
        items += sorted(deletions, key=lambda item: str(item[name]))
        reordered = items or (self.changes and old_keys != new_keys)
        return {"": items, SET_ORDER: [{name: key} for key in new_keys] if reordered else []}


def _pairs(old: list[Json], new: list[Json], name: str) -> list[tuple[Any, Any]]:
    """Items side by side by key. kubectl's sort reverses those that share one, so they pair from the end."""
    groups: dict[str, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((old, new)):
        for item in reversed(items):
            groups[str(item[name])][side].append(item)
    return [pair for before, after in groups.values() for pair in zip_longest(before, after)]
