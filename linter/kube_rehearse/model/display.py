"""Values in words. Every value that a report shows passes through here, so that no Secret's does."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.secrets import concealed
from kube_rehearse.model.values import Json, dig

HIDDEN = "(hidden)"
NOT_SET = "(not set)"

_LONGEST_VALUE = 120
_LEAD_IN = 30
"""How much of two long values is shown before the point where they part."""


@dataclass(frozen=True, slots=True, repr=False)
class Hidden:
    """A confidential value, which can still be compared."""

    value: Any

    def __repr__(self) -> str:
        return HIDDEN


def with_hidden(body: Json) -> Json:
    return concealed(body, lambda _path, value: Hidden(value))


def is_secret_field(object_id: ObjectId, path: FieldPath) -> bool:
    """Whether the field may be confidential, or hold something that is."""
    is_secret = object_id.kind.lower() == "secret"
    return (is_secret and path in ((), ("metadata",))) or isinstance(_public(object_id, path, "x"), Hidden)


def show(object_id: ObjectId, path: FieldPath, value: Any) -> str:
    return shortened(as_text(_public(object_id, path, value)))


def show_change(object_id: ObjectId, path: FieldPath, old: Any, new: Any) -> str:
    """Such as `"a" -> "b"`. Of long values it shows the part that differs."""
    return " -> ".join(where_they_differ(*(as_text(_public(object_id, path, one)) for one in (old, new))))


def as_text(value: Any) -> str:
    """Only for a value that came through `with_hidden`."""
    if value is None:
        return NOT_SET
    return HIDDEN if isinstance(value, Hidden) else json.dumps(value, ensure_ascii=False, default=repr)


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def where_they_differ(old: str, new: str) -> tuple[str, str]:
    start = same_start(old, new) - _LEAD_IN
    if start > 3 and max(len(old), len(new)) > _LONGEST_VALUE:
        old, new = "..." + old[start:], "..." + new[start:]
    return shortened(old), shortened(new)


def same_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters, or lines, both start with."""
    return sum(takewhile(bool, map(eq, one, other)))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few, and how many more there are."""
    every = list(items)
    return ", ".join(map(str, every[:most])) + (f" and {len(every) - most} more" if len(every) > most else "")


def _public(object_id: ObjectId, path: FieldPath, value: Any) -> Any:
    """Judges a value as part of an object that has no other field."""
    if value is None:
        return None
    # The rest of the object is not at hand, so any `data` within it may be that of an embedded Secret.
    if "data" in path[1:]:
        return Hidden(value)
    steps = [part if isinstance(part, str) else 0 for part in path]
    for part in reversed(steps):
        value = {part: value} if isinstance(part, str) else [value]
    if not isinstance(value, dict):
        return value
    identity = {"apiVersion": f"{object_id.group}/v1".lstrip("/"), "kind": object_id.kind, "metadata": {}}
    value = with_hidden(identity | value)
    for part in steps:
        value = value if isinstance(value, Hidden) else dig(value, part)
    return value
