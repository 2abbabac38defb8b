"""Finds the line of a values file that feeds a field: its value shows there, and the template names it."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from kube_rehearse.manifests.charts.lines.templates import Keys
from kube_rehearse.manifests.syntax.documents import Document, decode, documents_of
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath

_SHORTEST_PART = 2


class ValuesText(NamedTuple):
    file: str
    data: bytes
    prefix: Keys = ()
    """Where a subchart's own values stand among those of the top chart."""
    is_default: bool = False


class Leaf(NamedTuple):
    text: ValuesText
    document: Document
    path: FieldPath
    value: Any

    @property
    def keys(self) -> Keys:
        return (*self.text.prefix, *_keys_of(self.path))

    @property
    def location(self) -> Location:
        place = self.document.find(self.path)
        return Location(self.text.file, self.document.line + place.line + 1, place.column + 1, place.length)


class Wanted(NamedTuple):
    value: Any
    below: FieldPath
    """The end of the field's path that no template spells out, and that the values must therefore hold."""
    prefix: Keys
    """That of the chart whose template wrote the object."""


def leaves_of(texts: list[ValuesText]) -> list[Leaf]:
    """Every mapping, list and scalar. `texts` come with the one that wins first, and so do these."""

    def walk(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
        items = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        for key, item in items:
            yield (*path, key), item
            yield from walk(item, (*path, key))

    return [
        Leaf(text, document, path, value)
        for text in texts
        for document in documents_of(decode(text.data))
        for path, value in walk(document.parsed.value, ())
    ]


def feeding(
    leaves: list[Leaf], wanted: Wanted, named: list[set[Keys]]
) -> tuple[tuple[int, ...], Leaf] | None:
    """The likeliest value, after a score. `named` are the chains of keys in the template, nearest first."""
    below = _keys_of(wanted.below)
    scored = []
    for leaf in leaves:
        if not _shows_in(leaf.value, wanted.value, may_be_part=not below):
            continue
        keys = leaf.keys
        # A loop may turn `key: value` into `name` and `value`, so the keys under a named one may differ.
        shared = sum(
            1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(keys[::-1], below[::-1], strict=False))
        )
        is_own = keys[: len(wanted.prefix)] == wanted.prefix
        own = keys[len(wanted.prefix) :] if is_own else keys
        if not is_own and keys[0] != "global":
            continue
        is_whole = str(leaf.value) == str(wanted.value)
        for distance, chains in enumerate(named):
            if strength := max((_strength(chain, own, is_whole) for chain in chains), default=0):
                is_given = not leaf.text.is_default
                scored.append(((shared, is_whole, -distance, strength, is_given), leaf))
                break
    return max(scored, key=lambda pair: pair[0], default=None)


def _strength(chain: Keys, keys: Keys, may_be_above: bool) -> int:
    """How surely a chain in a template means the value at these keys, or a mapping or list that holds it."""
    ends = range(len(keys), 0, -1) if may_be_above else [len(keys)]
    for end in ends:
        if chain == ("Values", *keys[:end]):
            return 2 * len(chain) + (end == len(keys))
        if keys[:end][-len(chain) :] == chain:
            return len(chain)
    return 0


def _shows_in(value: Any, rendered: Any, *, may_be_part: bool) -> bool:
    if isinstance(value, dict | list) or isinstance(rendered, dict | list):
        return bool(value) and value == rendered
    text, whole = str(value).lower(), str(rendered).lower()
    return value is not None and (
        text == whole or (may_be_part and len(text) >= _SHORTEST_PART and text in whole)
    )


def _keys_of(path: FieldPath) -> Keys:
    return tuple(part for part in path if isinstance(part, str))
