"""A change to one field, apart from any text."""

import json
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import dig


class DeclinedError(Exception):
    """No edit is certain. The message says why, and never quotes a value."""


class Put(NamedTuple):
    """Sets a field, with any mappings that lead to it. An index one past a list's end appends."""

    path: FieldPath
    value: Any


class Remove(NamedTuple):
    """With an empty path, removes the whole object."""

    path: FieldPath


class Quote(NamedTuple):
    """Makes a scalar the text that it is written as: `0644` becomes "0644", and not "420"."""

    path: FieldPath


Edit = Put | Remove | Quote


def applied(value: Any, edit: Put | Remove) -> Any:
    """A copy with the edit made. Everything off the path is shared."""
    if not edit.path:
        return edit.value if isinstance(edit, Put) else None
    part, rest = edit.path[0], edit.path[1:]
    holder = dict if isinstance(part, str) else list
    copy: Any = holder(value) if isinstance(value, holder) else holder()
    if isinstance(edit, Remove) and not rest:
        del copy[part]
    else:
        item = applied(dig(copy, part), edit._replace(path=rest))
        if part == len(copy):
            copy.append(item)
        else:
            copy[part] = item
    return copy


def exactly(value: Any) -> str:
    """A form to compare values in, as `==` takes true for 1."""
    return json.dumps(value, sort_keys=True)


def edits_between(old: Any, new: Any, path: FieldPath = ()) -> list[Put | Remove]:
    """The smallest edits that turn one value into the other. Additions come before removals."""
    if isinstance(old, dict) and isinstance(new, dict):
        edits: list[Put | Remove] = []
        for key, item in new.items():
            edits += edits_between(old[key], item, (*path, key)) if key in old else [Put((*path, key), item)]
        return edits + [Remove((*path, key)) for key in old if key not in new]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [edit for n, item in enumerate(new) for edit in edits_between(old[n], item, (*path, n))]
    return [] if exactly(old) == exactly(new) else [Put(path, new)]
