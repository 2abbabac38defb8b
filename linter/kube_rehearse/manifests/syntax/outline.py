"""Where each field is, told from indentation alone, in a document that the quick parser has read."""

import re

from kube_rehearse.manifests.syntax.inline import UnusualError
from kube_rehearse.manifests.syntax.lines import END, NESTED, NO_CONTENT, SHAPES, key_length
from kube_rehearse.manifests.syntax.parsed import Place
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.paths import FieldPath

_FLAT_MAPPING = re.compile(r"""\{[^][{}"'#]*\}""")

_Collection = tuple[int, int, bool]
"""Its first line, its column, and whether it is a list."""


class Outline:
    __slots__ = ("_entries", "_lines", "_shapes")

    def __init__(self, text: str, grammar: Grammar) -> None:
        self._lines = text.split("\n")
        self._shapes = [*map(SHAPES[grammar].__getitem__, self._lines), END]
        self._entries: dict[_Collection, dict[str | int | None, int]] = {}

    def find(self, path: FieldPath) -> Place | None:
        """None where the exact parser must tell: in most brackets, and for an item below its dash."""
        at = self._content_from(0)
        collection: _Collection | None = (at, 0, False)
        for depth, part in enumerate(path):
            if collection is None:
                is_bracketed = isinstance(self._shapes[at][3], dict | list)
                return self._in_braces(at, path[depth:]) if is_bracketed else self._place(at)
            if (line := self._entries_of(collection).get(part)) is None:
                break
            at = line
            try:
                collection = self._value_of(at, collection)
            except UnusualError:
                return None
        return self._place(at)

    def _place(self, at: int) -> Place:
        indent, after_dash, *_ = self._shapes[at]
        return Place(at, after_dash or indent, key_length(self._lines[at]))

    def _in_braces(self, at: int, path: FieldPath) -> Place | None:
        """Only for a flat mapping with no quotes, in which every comma starts a key."""
        line, written = self._lines[at], self._shapes[at][5]
        if not _FLAT_MAPPING.fullmatch(written):
            return None
        column = len(line) - len(written) + 1
        for entry in written[1:-1].split(","):
            key = entry.partition(": ")[0].lstrip(" ")
            if key == path[0] and key in self._shapes[at][3]:
                return Place(at, column + entry.index(key), len(key))
            column += len(entry) + 1
        return None

    def _content_from(self, at: int) -> int:
        while self._shapes[at][0] == NO_CONTENT:
            at += 1
        return at

    def _entries_of(self, collection: _Collection) -> dict[str | int | None, int]:
        if collection not in self._entries:
            at, column, is_list = collection
            shapes = self._shapes
            entries = self._entries[collection] = {0 if is_list else shapes[at][2]: at}
            while (shape := shapes[at := at + 1])[0] >= column:
                if shape[0] > column:
                    continue
                if not shape[1] and is_list:
                    break
                if is_list or not shape[1]:
                    entries[len(entries) if is_list else shape[2]] = at
        return self._entries[collection]

    def _value_of(self, at: int, parent: _Collection) -> _Collection | None:
        _, column, in_list = parent
        _, after_dash, key, value, form, _ = self._shapes[at]
        if in_list and key is not None:
            return at, after_dash, False
        if in_list and (form == NESTED or isinstance(value, dict | list)):
            raise UnusualError
        if form != NESTED:
            return None
        below = self._content_from(at + 1)
        indent, after_dash, key, *_ = self._shapes[below]
        if indent < column or (indent == column and not after_dash):
            return None
        if key is None and not after_dash:
            raise UnusualError
        return below, indent, bool(after_dash)
