"""Paths to fields."""

import json
import re
from functools import lru_cache
from typing import Any

from kube_rehearse.model.values import dig

FieldPath = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[A-Za-z_$][\w$-]*")
# The keys that tell list items apart, most telling first.
_ITEM_KEYS = ("mountPath", "devicePath", "containerPort", "port", "name", "ip", "topologyKey", "key")
_INDEXES: dict[tuple[int, str], tuple[list[Any], dict[str, int]]] = {}
_MOST_INDEXES = 64


@lru_cache(maxsize=1024)
def format_path(path: FieldPath) -> str:
    """Such as `spec.containers[0].image` or `metadata.labels["helm.sh/chart"]`."""
    text = ""
    for part in path:
        if isinstance(part, str) and _PLAIN_KEY.fullmatch(part):
            text += f".{part}" if text else part
        else:
            text += f"[{json.dumps(part, ensure_ascii=False)}]"
    return text


def translate(path: FieldPath, source: Any, target: Any) -> FieldPath:
    """The longest start of a path into `source` that also exists in `target`.

    Merging moves list items, so an index is followed by the item's key and not by its number.
    """
    translated: list[str | int] = []
    for part in path:
        source = dig(source, part)
        found = _index_of(source, part, target) if isinstance(part, int) else part
        if found is None or (isinstance(found, str) and not (isinstance(target, dict) and found in target)):
            break
        translated.append(found)
        target = target[found]
    return tuple(translated)


def _index_of(item: Any, index: int, items: Any) -> int | None:
    if not isinstance(items, list):
        return None
    key = next((key for key in _ITEM_KEYS if key in item), None) if isinstance(item, dict) else None
    if key is None or dig(items, index, key) == item[key]:
        return index if index < len(items) else None
    return _indexes_by(key, items).get(repr(item[key]))


def _indexes_by(key: str, items: list[Any]) -> dict[str, int]:
    """Remembered, as each of a long list's items may be looked for."""
    if (id(items), key) not in _INDEXES:
        if len(_INDEXES) >= _MOST_INDEXES:
            _INDEXES.clear()
        indexes = {repr(dig(items[index], key)): index for index in reversed(range(len(items)))}
        _INDEXES[id(items), key] = items, indexes  # holding the list keeps its id its own
    return _INDEXES[id(items), key][1]
