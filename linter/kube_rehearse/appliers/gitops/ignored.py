"""Fields that a controller is told to leave as they are in the cluster."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kube_rehearse.model.paths import translate
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, without


class Items(NamedTuple):
    """The items of a list that have these fields."""

    having: Json


Pattern = tuple[str | Items, ...]
"""A path that may lead to several fields. A string of digits is also a list index."""

_JQ_STEP = re.compile(
    r"""\s*\|?\s*(?:
        \.?\[\]\??\s*\|\s*select\(\s*\.(?P<field>\w+)\s*==\s*"(?P<value>[^"\\]*)"\s*\)
      | (?P<every>\.?\[\])
      | \.?\[(?P<index>\d+)\]
      | \.?\["(?P<bracketed>[^"\\]*)"\]
      | \."(?P<quoted>[^"\\]*)"
      | \.(?P<plain>[A-Za-z_]\w*)
    )\??""",
    re.VERBOSE,
)


def from_pointer(pointer: str) -> Pattern:
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])


def from_jq(expression: str) -> Pattern | None:
    """None for anything beyond fields, indexes, `[]` and `select(.field == "text")`."""
    pattern: list[str | Items] = []
    expression, position = expression.strip(), 0
    while position < len(expression):
        step = _JQ_STEP.match(expression, position)
        if step is None:
            return None
        position = step.end()
        if step["field"] or step["every"]:
            pattern.append(Items({step["field"]: step["value"]} if step["field"] else {}))
        else:
            pattern.append(step["index"] or step["bracketed"] or step["quoted"] or step["plain"] or "")
    return tuple(pattern)


def owned_by(live: Json, managers: list[Any]) -> Iterator[Pattern]:
    for entry in dig_maps(live, "metadata", "managedFields"):
        if entry.get("manager") in managers:
            yield from _leaves(dig_map(entry, "fieldsV1"), ())


def keep_live(body: Json, live: Json, patterns: Iterable[Pattern]) -> Json:
    """The manifest with the live object's values, or lack of them, wherever a pattern leads."""
    for pattern in patterns:
        if pattern and pattern[0] != "status":
            body = _kept(body, live, pattern) or body
    return body


def _kept(wanted: Any, live: Any, pattern: Pattern) -> Any:
    if not pattern:
        return live
    step, rest = pattern[0], pattern[1:]
    if isinstance(wanted, list):
        return _kept_items(wanted, live, step, rest)
    if isinstance(step, Items) or not isinstance(wanted, dict | None):
        return wanted
    value = _kept(dig(wanted, step), dig(live, step), rest)
    if value is None:
        return wanted and without(wanted, step)
    return {**(wanted or {}), step: value}


def _kept_items(wanted: list[Any], live: Any, step: str | Items, rest: Pattern) -> list[Any]:
    items = []
    for index, item in enumerate(wanted):
        if isinstance(step, Items):
            chosen = all(dig(item, key) == value for key, value in step.having.items())
        else:
            chosen = step == str(index)
        twin = translate((index,), wanted, live) if chosen else ()
        items.append(_kept(item, dig(live, *twin), rest) if twin else item)
    return items


def _leaves(fields: Json, path: Pattern) -> Iterator[Pattern]:
    if not fields and path:
        yield path
    for key in fields:
        if key.startswith("f:"):
            yield from _leaves(dig_map(fields, key), (*path, key[2:]))
        elif key.startswith("k:") and (having := _item_key(key[2:])):
            yield from _leaves(dig_map(fields, key), (*path, Items(having)))


def _item_key(text: str) -> Json:
    try:
        return dig_map(json.loads(text))
    except ValueError:
        return {}
