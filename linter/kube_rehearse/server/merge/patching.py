"""Merging a strategic merge patch into an object, or into another patch."""

from typing import Any, NamedTuple

from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json, without
from kube_rehearse.server.merge.directives import (
    DELETE_VALUES,
    PATCH,
    RETAIN_KEYS,
    SET_ORDER,
    field_schema,
    first_positions,
    is_deletion,
    item_schema,
    keys_of,
    merge_key_of,
    strategy_of,
)
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse.server.merge.json_merge import without_nulls
from kube_rehearse.server.merge.ordering import arrange, check_order


class Patcher(NamedTuple):
    """With `combining`, the target is itself a patch: directives and nulls are kept and not carried out."""

    combining: bool

    def mappings(self, target: Json, patch: Json, schema: Json) -> Json:
        if PATCH in patch:
            return _whole_mapping(patch)
        merged = dict(target)
        if RETAIN_KEYS in patch and not self.combining:
            retained = _directive_list(patch, RETAIN_KEYS)
            merged = {name: value for name, value in target.items() if name in retained}
        # Values leave a plain list only after it is put in order.
        for key in sorted(patch, key=lambda key: key.startswith(DELETE_VALUES)):
            name = key.removeprefix(SET_ORDER).removeprefix(DELETE_VALUES)
            if self.combining and (key != name or key == RETAIN_KEYS):
                merged[key] = patch[key]
            try:
                if key.startswith(SET_ORDER):
                    self._ordered_field(merged, name, patch, field_schema(schema, name))
                elif key != name:
                    self._delete_values(merged, name, _directive_list(patch, key))
                elif key != RETAIN_KEYS and SET_ORDER + name not in patch:
                    self._field(merged, name, patch[name], field_schema(schema, name))
            except MergeError as error:
                raise error.inside(name) from None
        return merged

    def _field(self, merged: Json, name: str, value: Any, schema: Json) -> None:
        old = merged.get(name)
        if isinstance(old, dict) and isinstance(value, dict):
            merged[name] = value if strategy_of(schema) == "replace" else self.mappings(old, value, schema)
        elif isinstance(old, list) and isinstance(value, list):
            merged[name] = self._lists(old, value, schema)[0] if "merge" in strategy_of(schema) else value
        elif _is_directive(value) or (value is None and not self.combining):
            merged.pop(name, None)
        else:
            merged[name] = _without_directives(value if self.combining else without_nulls(value))

    def _delete_values(self, merged: Json, name: str, values: list[Any]) -> None:
        if not self.combining and isinstance(merged.get(name), list):
            unwanted = set(keys_of(values, {}))
            keys = keys_of(merged[name], {})
            merged[name] = [key for key in keys if key not in unwanted]

    def _ordered_field(self, merged: Json, name: str, patch: Json, schema: Json) -> None:
        wanted = _directive_list(patch, SET_ORDER + name)
        live, changes = _directive_list(merged, name), _directive_list(patch, name)
        check_order(changes, wanted, schema)
        if name in merged and name in patch:
            items, live = self._lists(live, changes, schema)
        elif name in merged or name in patch:
            items = live or _without_directives(changes)
        else:
            return
        merged[name] = arrange(items, wanted, live, schema)

    def _lists(self, live: list[Any], patch: list[Any], schema: Json) -> tuple[list[Any], list[Any]]:
        """The merged list, and the live list as the server is left seeing it.

        The server edits that list in place, so added items come to stand where deleted ones made room.
        """
        if not merge_key_of(schema):
            values = list(dict.fromkeys(keys_of(live + patch, schema)))
            return arrange(values, patch, live, schema), live
        changes = [item for item in patch if not _is_directive(item)]
        if any(_is_directive(item) and item[PATCH] == "replace" for item in patch):
            return changes, live
        deleted = set(keys_of([item for item in patch if is_deletion(item)], schema))
        kept = [item for key, item in zip(keys_of(live, schema), live, strict=True) if key not in deleted]
        items = list(kept)
        positions = first_positions(keys_of(kept, schema))
        for key, change in zip(keys_of(changes, schema), changes, strict=True):
            index = positions.setdefault(key, len(items))
            if index == len(items):
                items.append(change)
                continue
            try:
                items[index] = self.mappings(items[index], change, item_schema(schema))
            except MergeError as error:
                raise error.inside(index) from None
        return arrange(items, changes, kept, schema), items[: len(live)]


def _whole_mapping(patch: Json) -> Json:
    if patch[PATCH] not in ("replace", "delete"):
        raise MergeError(Reason.INVALID, "must be replace or delete", (PATCH,))
    return without(patch, PATCH) if patch[PATCH] == "replace" else {}


def _directive_list(mapping: Json, key: str) -> list[Any]:
    value = mapping.get(key, [])
    if not isinstance(value, list):
        raise MergeError(Reason.WRONG_TYPE, "must be a list")
    return value


def _is_directive(value: Any) -> bool:
    return isinstance(value, dict) and PATCH in value


def _without_directives(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_directives(item) for key, item in value.items() if not _is_directive(item)}
    if isinstance(value, list):
        return [_without_directives(item) for item in value if not _is_directive(item)]
    return value
