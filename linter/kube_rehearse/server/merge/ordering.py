"""The order of a merged list. It matters: reordering `env` restarts every pod."""

from collections.abc import Hashable
from typing import Any

from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json
from kube_rehearse.server.merge.directives import PATCH, first_positions, is_deletion, keys_of, merge_key_of
from kube_rehearse.server.merge.errors import MergeError

_Keyed = tuple[Hashable, Any]


def arrange(items: list[Any], wanted: list[Any], live: list[Any], schema: Json) -> list[Any]:
    """Items that `wanted` names take its order. Each other one stays ahead of what it preceded in `live`."""
    wanted_at, live_at = first_positions(keys_of(wanted, schema)), first_positions(keys_of(live, schema))
    keyed = list(zip(keys_of(items, schema), items, strict=True))
    named = _sorted([pair for pair in keyed if pair[0] in wanted_at], wanted_at)
    others = _sorted([pair for pair in keyed if pair[0] not in wanted_at], live_at)[::-1]
    arranged = []
    for key, item in named:
        while others and live_at.get(others[-1][0], len(live)) < live_at.get(key, -1):
            arranged.append(others.pop()[1])
        arranged.append(item)
    return arranged + [item for _, item in reversed(others)]


def check_order(patch: list[Any], wanted: list[Any], schema: Json) -> None:
    """A patch must list its items in the wanted order, which it cannot always do when a key is repeated."""
    if not wanted:
        return
    remaining = iter(keys_of(wanted, schema))
    plain = [item for item in patch if not (isinstance(item, dict) and PATCH in item)]
    if not all(key in remaining for key in keys_of(plain, schema)):
        name = merge_key_of(schema) or "value"
        message = f"cannot be patched while two items have the same {name}, here or on the live object"
        raise MergeError(Reason.INVALID_AFTER_MERGE, message)


def _sorted(keyed: list[_Keyed], positions: dict[Hashable, int]) -> list[_Keyed]:
    return sorted(
        keyed, key=lambda pair: (True, 0) if is_deletion(pair[1]) else (False, positions.get(pair[0], -1))
    )
