"""The vocabulary of a strategic merge patch, and what a schema says of merging a field."""

from collections.abc import Hashable
from typing import Any

from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json, Placeholder, Unknown
from kube_rehearse.server.merge.errors import MergeError

PATCH = "$patch"
RETAIN_KEYS = "$retainKeys"
SET_ORDER = "$setElementOrder/"
DELETE_VALUES = "$deleteFromPrimitiveList/"

_NO_SCHEMA: Json = {}
_NOT_FILLED_IN = "nothing fills it in before the apply"


def field_schema(schema: Json, name: str) -> Json:
    found = schema.get("properties", _NO_SCHEMA).get(name) or schema.get("additionalProperties")
    return found if isinstance(found, dict) else _NO_SCHEMA


def item_schema(schema: Json) -> Json:
    found = schema.get("items")
    return found if isinstance(found, dict) else _NO_SCHEMA


def strategy_of(schema: Json) -> str:
    """Such as `merge`, `replace` or `merge,retainKeys`; empty for the plain way."""
    strategy: str = schema.get("x-kubernetes-patch-strategy", "")
    return strategy


def merge_key_of(schema: Json) -> str:
    """Empty for a list of plain values."""
    key: str = schema.get("x-kubernetes-patch-merge-key", "")
    return key


def is_deletion(item: Any) -> bool:
    return isinstance(item, dict) and item.get(PATCH) == "delete"


def keys_of(items: list[Any], schema: Json) -> list[Hashable]:
    """What tells the items of a merged list apart: their merge keys, or else the values themselves."""
    name = merge_key_of(schema)
    keys = []
    for index, item in enumerate(items):
        if name and not isinstance(item, dict):
            # A last-applied copy has a placeholder as plain text.
            is_open = isinstance(item, Unknown) or Placeholder.VARIABLE.fullmatch(str(item))
            only_if = _NOT_FILLED_IN if is_open else ""
            raise MergeError(Reason.WRONG_TYPE, "must be a mapping", (index,), only_if=only_if)
        if name and name not in item:
            required = name in item_schema(schema).get("required", ())
            message = "is missing, here or in the last apply, and the list is merged by it"
            raise MergeError(
                Reason.REQUIRED if required else Reason.INVALID_AFTER_MERGE, message, (index, name)
            )
        key = item[name] if name else item
        if isinstance(key, dict | list):
            raise MergeError(Reason.WRONG_TYPE, "must be a plain value", (index, name) if name else (index,))
        keys.append(key)
    return keys


def first_positions(keys: list[Hashable]) -> dict[Hashable, int]:
    return dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
