"""JSON merge patches (RFC 7386), which custom resources get. Lists are replaced whole."""

from typing import Any

from kube_rehearse.model.values import Json
from kube_rehearse.server.merge.go_json import same


def two_way_patch(original: Json, modified: Json) -> Json:
    patch: Json = {key: None for key in original if key not in modified}
    for key, value in modified.items():
        old = original.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            if inner := two_way_patch(old, value):
                patch[key] = inner
        elif key not in original or not same(old, value):
            patch[key] = value
    return patch


def three_way_patch(original: Json | None, modified: Json, current: Json) -> Json:
    """Sets what differs from `current`, and deletes what `original` has and `modified` lacks."""
    deletions = _only(two_way_patch(original or {}, modified), nulls=True)
    return _combine(deletions, _only(two_way_patch(current, modified), nulls=False))


def apply_patch(current: Json, patch: Json) -> Json:
    merged = dict(current)
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(current.get(key), dict):
            merged[key] = apply_patch(current[key], value)
        else:
            merged[key] = without_nulls(value)
    return merged


def without_nulls(value: Any) -> Any:
    """The value less every null in a mapping, at any depth. What holds none is shared."""
    pruned: Any
    if isinstance(value, dict):
        pruned = {key: without_nulls(item) for key, item in value.items() if item is not None}
    elif isinstance(value, list):
        pruned = [without_nulls(item) for item in value]
    else:
        return value
    return value if pruned == value else pruned


def _only(patch: Json, *, nulls: bool) -> Json:
    """Either the deletions of a patch, or all the rest. An empty mapping counts as a value."""
    kept: Json = {}
    for key, value in patch.items():
        if isinstance(value, dict) and value:
            if inner := _only(value, nulls=nulls):
                kept[key] = inner
        elif (value is None) == nulls:
            kept[key] = value
    return kept


def _combine(first: Json, second: Json) -> Json:
    combined = dict(first)
    for key, value in second.items():
        both_mappings = isinstance(value, dict) and isinstance(first.get(key), dict)
        combined[key] = _combine(first[key], value) if both_mappings else value
    return combined
