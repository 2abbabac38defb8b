"""Fields that a controller is told to leave as they are in the cluster."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kube_rehearse.model.paths import translate
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps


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
    return _kept(body, live, [one for one in patterns if one and one[0] != "status"]) or body


def _kept(wanted: Any, live: Any, patterns: list[Pattern]) -> Any:
    if not all(patterns):
        return live
    if isinstance(wanted, list):
        return _kept_items(wanted, live, patterns)
    if not patterns or not isinstance(wanted, dict | None):
        return wanted
    by_field = defaultdict(list)
    for pattern in patterns:
        if isinstance(pattern[0], str):
            by_field[pattern[0]].append(pattern[1:])
    kept = dict(wanted or {})
    for name, rests in by_field.items():
        kept[name] = _kept(kept.get(name), dig(live, name), rests)
        if kept[name] is None:
            del kept[name]
    return kept if kept or wanted is not None else None


def _kept_items(wanted: list[Any], live: Any, patterns: list[Pattern]) -> list[Any]:
    by_index: dict[str, list[Pattern]] = defaultdict(list)
    by_fields: dict[tuple[str, ...], dict[str, list[Pattern]]] = defaultdict(lambda: defaultdict(list))
    for pattern in patterns:
        if isinstance(step := pattern[0], Items):
            by_fields[tuple(step.having)][repr(list(step.having.values()))].append(pattern[1:])
        else:
            by_index[step].append(pattern[1:])
    items = []
    for index, item in enumerate(wanted):
        rests = list(by_index.get(str(index), ()))
        for names, by_values in by_fields.items():
            rests += by_values.get(repr([dig(item, name) for name in names]), ())
        twin = translate((index,), wanted, live) if rests else ()
        items.append(_kept(item, dig(live, *twin), rests) if twin else item)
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
