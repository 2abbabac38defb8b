"""Allowing for a mutating webhook, whose edits we cannot compute.

What differs from the live object although the manifest has not changed it is most likely the
webhook's work, which it will do again. So it is taken to stay as it is.
"""

from typing import Any

from kube_rehearse.model.values import Json, dig_text

_NOT_KNOWN = object()


def keep_mutations(old: Json, new: Json, wanted: Json, previous: Json | None) -> Json:
    """`wanted` and `previous` are this apply's manifest and the last one's, decoded."""
    kept = {
        key: _keep(old.get(key), value, wanted.get(key), previous.get(key) if previous else _NOT_KNOWN)
        for key, value in new.items()
        if key not in ("metadata", "status")
    }
    return {**new, **{key: value for key, value in kept.items() if value is not None}}


def _keep(old: Any, new: Any, wanted: Any, previous: Any) -> Any:
    if old == new:
        return new
    if wanted == previous:
        return old
    if isinstance(old, dict) and isinstance(new, dict):
        return _keep_fields(old, new, wanted, previous)
    if isinstance(old, list) and isinstance(new, list):
        return _keep_items(old, new, wanted, previous)
    may_be_rewritten = previous is _NOT_KNOWN and old is not None and new is not None
    return old if may_be_rewritten and _looks_rewritten(old, new) else new


def _keep_fields(old: Json, new: Json, wanted: Any, previous: Any) -> Json:
    kept = {
        key: _keep(old.get(key), new.get(key), _part(wanted, key), _part(previous, key))
        for key in {**new, **old}
    }
    return {key: value for key, value in kept.items() if value is not None}


def _keep_items(old: list[Any], new: list[Any], wanted: Any, previous: Any) -> list[Any]:
    old_items, new_items = _by_name(old), _by_name(new)
    if len(old_items) != len(old) or len(new_items) != len(new):
        only_added_to = all(item in old for item in new)
        return old if previous is _NOT_KNOWN and only_added_to else new
    before = previous if previous is _NOT_KNOWN else _by_name(previous)
    wanted_items = _by_name(wanted)
    kept = _keep_fields(old_items, new_items, wanted_items, before)
    # A merge may move an injected item, and the webhook would leave it where it was.
    as_declared = [name for name in wanted_items if name in old_items]
    as_stored = [name for name in old_items if name in wanted_items]
    same_order = kept.keys() == old_items.keys() and as_declared == as_stored
    return [kept[name] for name in (old_items if same_order else kept)]


def _looks_rewritten(old: Any, new: Any) -> bool:
    """With no record of the last apply, a new number, flag or image tag is taken as the author's change."""
    if not isinstance(old, str) or not isinstance(new, str):
        return False
    return new.rpartition("/")[2] in old or ":" not in new


def _part(value: Any, key: str) -> Any:
    if value is _NOT_KNOWN:
        return value
    return value.get(key) if isinstance(value, dict) else None


def _by_name(items: Any) -> Json:
    return (
        {name: item for item in items if (name := dig_text(item, "name"))} if isinstance(items, list) else {}
    )
