"""One change to one field of a manifest."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from tests.conformance.fields import ITEM, KEY, depth_in, name_of

DROP, REVERSE = "<drop>", "<reverse>"


class Turn(NamedTuple):
    """A step of an edit's path: what to put there if it is missing, and what that displaces."""

    part: str | int
    filler: Any
    rivals: tuple


@dataclass(frozen=True, eq=False)
class Edit:
    field: str
    turns: tuple
    value: Any

    def to(self, value):
        return Edit(self.field, self.turns, value)


def place(seed, field, values):
    """An edit that sets the field to a usual value, in a part of the seed that suits it."""
    random, node, turns = values.random, seed, []
    for depth, hop in enumerate(field):
        rest = field[depth + 1 :]
        part = hop.part
        if part in (ITEM, KEY):
            present = list(range(len(node)) if part == ITEM else node)
            random.shuffle(present)
            if present and random.random() < 0.7:
                part = max(present, key=lambda key: depth_in(node[key], rest))
            else:
                part = len(present) if part == ITEM else values.key(hop)
        is_collection = rest and rest[0].part in (ITEM, KEY)
        if is_collection:
            filler = [] if rest[0].part == ITEM else {}
        else:
            filler = values.usual(hop, holding=rest[0].part if rest else None)
        turns.append(Turn(part, filler, values.rivals(hop) if random.random() < 0.85 else ()))
        node = node[part] if _has(node, part) else filler
    return Edit(name_of(field), tuple(turns), turns[-1].filler)


def setting(field, value):
    """An edit of a field such as `metadata.name`."""
    return Edit(field, tuple(Turn(part, {}, ()) for part in field.split(".")), value)


def edited(body, edits):
    return reduce(lambda node, edit: _edited(node, edit.turns, edit.value), edits, body)


def _edited(node, turns, value):
    (part, filler, rivals), *rest = turns
    if not isinstance(node, list if isinstance(part, int) else dict):
        return node
    child = node[part] if _has(node, part) else filler
    if rest:
        child = _edited(child, rest, value)
    elif value == REVERSE:
        child = child[::-1] if isinstance(child, list) else child
    else:
        child = value
    if isinstance(part, int):
        return [*node[:part], *([] if child == DROP else [child]), *node[part + 1 :]]
    if child == DROP:
        return {key: kept for key, kept in node.items() if key != part}
    return {key: kept for key, kept in {**node, part: child}.items() if key not in rivals}


def _has(node, part):
    return part < len(node) if isinstance(node, list) else part in node
