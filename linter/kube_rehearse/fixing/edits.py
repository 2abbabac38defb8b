"""A change to one field, apart from any text."""

import json
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath


class DeclinedError(Exception):
    """No edit is certain. The message says why, and never quotes a value."""

    def __init__(self, reason: str, commands: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.commands = commands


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
    copy = value.copy() if isinstance(value, dict | list) else {}
    if isinstance(edit, Remove) and not rest:
        del copy[part]
    elif isinstance(copy, dict):
        copy[part] = applied(copy.get(part), edit._replace(path=rest))
    else:
        index = int(part)
        copy[index : index + 1] = [applied(copy[index] if rest else None, edit._replace(path=rest))]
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
