"""The object that a server-side apply leads to: the manifest merged in, and what it let go of taken out."""

from typing import Any

from kube_rehearse.model.values import Json
from kube_rehearse.server.fields.extraction import fields_of, remove, with_structs
from kube_rehearse.server.fields.sets import FieldSet, difference, intersection, union
from kube_rehearse.server.fields.shapes import is_granular_list, is_granular_mapping, item_keys
from kube_rehearse.server.merge.directives import field_schema, first_positions, item_schema


def merge(live: Any, applied: Any, schema: Json) -> Any:
    """A null leaves a granular mapping or list as it is, and replaces anything else."""
    if not live or live == applied:
        return applied
    if isinstance(live, dict) and isinstance(applied, dict | None) and is_granular_mapping(schema):
        merged = dict(live)
        for name, value in (applied or {}).items():
            old = live.get(name)
            merged[name] = (
                merge(old, value, field_schema(schema, name)) if isinstance(old, dict | list) else value
            )
        return merged
    if isinstance(live, list) and isinstance(applied, list | None) and is_granular_list(schema):
        return _merge_lists(live, applied or [], schema)
    return applied


def prune(merged: Json, before: FieldSet, owned: FieldSet, schema: Json) -> Json:
    """Remove what the applier owned `before` and nobody owns now."""
    if not difference(before, owned):
        return merged

    def left_without(fields: FieldSet) -> FieldSet:
        return with_structs(fields_of(remove(merged, fields, schema) or {}, schema), schema)

    before, present = with_structs(before, schema), left_without({})
    unowned = difference(present, union(left_without(before), with_structs(owned, schema)))
    # What hangs from a removed field goes with it, but a struct that merely ends up empty stays.
    gone = intersection(difference(present, left_without(unowned)), before)
    return remove(merged, gone, schema) or {}


def _merge_lists(live: list[Any], applied: list[Any], schema: Json) -> list[Any]:
    """Applied items take the manifest's order, and the others keep their places among them."""
    live_keys, applied_keys = item_keys(live, schema), item_keys(applied, schema)
    counterparts: dict[str, Any] = {}
    for key, item in zip(live_keys, live, strict=True):
        counterparts[key] = None if key in counterparts else item
    applied_at = first_positions(list(applied_keys))
    shared = [key for key in reversed(applied_keys) if key in counterparts]
    merged: list[Any] = []
    done = 0

    def take_applied(end: int) -> None:
        nonlocal done
        for key, item in zip(applied_keys[done:end], applied[done:end], strict=True):
            merged.append(merge(counterparts.get(key), item, item_schema(schema)))
        done = end

    for key, item in zip(live_keys, live, strict=True):
        if key not in applied_at:
            merged.append(item)
        elif shared and key == shared[-1]:
            take_applied(applied_at[shared.pop()] + 1)
        elif not shared:
            take_applied(min(done + 1, len(applied)))
    take_applied(len(applied))
    return merged
