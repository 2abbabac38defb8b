"""Strategic merge patches, which built-in kinds get. Lists merge by the keys that the schema names."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.changes import Change
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.values import Json
from kube_rehearse.server.merge.diffing import Differ
from kube_rehearse.server.merge.directives import (
    PATCH,
    field_schema,
    first_positions,
    item_schema,
    keys_of,
    merge_key_of,
    strategy_of,
)
from kube_rehearse.server.merge.go_json import same
from kube_rehearse.server.merge.patching import Patcher

_CHANGES = Differ(changes=True, deletions=False)
_DELETIONS = Differ(changes=False, deletions=True)
_EVERYTHING = Differ(changes=True, deletions=True)


def three_way_patch(original: Json | None, modified: Json, current: Json, schema: Json | None) -> Json:
    """Sets what differs from `current`, and deletes what `original` has and `modified` lacks."""
    schema = schema or {}
    if _plainly_holds(current, modified, schema):
        # Its lists are well formed, so a part that `original` shares can hide no error and no deletion.
        changes = {}
        original = original and {
            key: part for key, part in original.items() if part is not modified.get(key, {})
        }
    else:
        changes = _CHANGES.mappings(current, modified, schema)
    deletions = _DELETIONS.mappings(original, modified, schema) if original and original != modified else {}
    return Patcher(combining=True).mappings(deletions, changes, schema) if deletions else changes


@shortcut(gives_up=False)
def _plainly_holds(current: Any, wanted: Json, schema: Json) -> bool:
    """A quick yes for most objects of an apply: the diff would find nothing to set. No means look closer."""
    if type(current) is not dict:
        return False
    properties = schema.get("properties", ())
    for name, value in wanted.items():
        kind, live = type(value), current.get(name)
        if kind is dict:
            inner = properties[name] if name in properties else schema.get("additionalProperties") or {}
            if "x-kubernetes-patch-strategy" in inner or not _plainly_holds(live, value, inner):
                return False
        elif kind is list:
            if name not in properties or not _plainly_holds_items(live, value, properties[name]):
                return False
        elif type(live) is not kind or live != value or value is None:
            return False
    return True


@shortcut(gives_up=False)
def _plainly_holds_items(current: Any, wanted: list[Any], schema: Json) -> bool:
    key, strategy = merge_key_of(schema), strategy_of(schema)
    if not strategy:
        return same(current, wanted)
    if not key or type(current) is not list or len(current) != len(wanted):
        return False
    of_item = schema["items"]
    return all(
        type(item) is dict
        and type(item.get(key)) in (str, int)
        and _plainly_holds(live, item, of_item)
        and (strategy == "merge" or len(live) == len(item))
        for live, item in zip(current, wanted, strict=True)
    )


def apply_patch(current: Json, patch: Json, schema: Json | None) -> Json:
    return Patcher(combining=False).mappings(current, patch, schema or {})


def edits_overwritten(original: Json | None, current: Json, patch: Json, schema: Json) -> list[Change]:
    """What has changed on the live object since `original`, and would be set otherwise by the patch."""
    return list(_clashes(_EVERYTHING.mappings(original or {}, current, schema), patch, current, schema, ()))


def _clashes(edit: Any, patch: Any, live: Any, schema: Json, path: FieldPath) -> Iterator[Change]:
    if isinstance(edit, dict) and isinstance(patch, dict) and edit.get(PATCH) == patch.get(PATCH):
        if strategy_of(schema) == "replace" or not isinstance(live, dict):
            return
        for name in patch:
            if name in edit and not name.startswith("$"):
                of_field = field_schema(schema, name)
                yield from _clashes(edit[name], patch[name], live.get(name), of_field, (*path, name))
    elif isinstance(edit, list) and isinstance(patch, list) and "merge" in strategy_of(schema):
        yield from _clashing_items(edit, patch, live, schema, path) if merge_key_of(schema) else ()
    elif isinstance(edit, list) and isinstance(patch, list) and len(edit) == len(patch):
        if not any(isinstance(item, dict) for item in edit + patch):
            edit, patch = sorted(edit, key=str), sorted(patch, key=str)
        if any(any(_clashes(one, other, one, {}, path)) for one, other in zip(edit, patch, strict=True)):
            yield Change(path, live, patch)
    elif not same(edit, patch):
        yield Change(path, live, None if isinstance(patch, dict) and PATCH in patch else patch)


def _clashing_items(
    edit: list[Any], patch: list[Any], live: list[Any], schema: Json, path: FieldPath
) -> Iterator[Change]:
    edits = dict(zip(keys_of(edit, schema), edit, strict=True))
    positions = first_positions(keys_of(live, schema))
    for key, item in dict(zip(keys_of(patch, schema), patch, strict=True)).items():
        if key in edits:
            index = positions.get(key, len(live))
            live_item = live[index] if key in positions else None
            yield from _clashes(edits[key], item, live_item, item_schema(schema), (*path, index))
