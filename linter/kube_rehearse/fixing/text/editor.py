"""Makes one edit in one document's text, and reads the result back to be sure of it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from kube_rehearse.fixing.edits import DeclinedError, Edit, Put, Quote, Remove, applied, exactly
from kube_rehearse.fixing.text.spelling import block_lines, inline
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.manifests.syntax.nodes import Entry, Node, next_token, root_of
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.model.paths import FieldPath

_REST_OF_LINE = re.compile(r"[^\r\n]*")
_NOTHING_MORE = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)")
_SPACES = re.compile(r"[ \t]*")

tree_of = lru_cache(maxsize=16)(root_of)


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""

    def overlaps(self, other: "Splice") -> bool:
        return self.start == other.start or (self.start < other.end and other.start < self.end)


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The splices must not overlap."""
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def edited(text: str, edit: Edit) -> tuple[str, Put | Remove]:
    """The new text, and what the edit came to: the value of a quoted scalar is known only here."""
    editor = _Editor(text)
    trail = editor.trail(edit.path)
    if isinstance(edit, Put):
        splices = editor.put(trail, edit)
    elif len(trail) <= len(edit.path):
        raise DeclinedError("the field is not written as the server reads it")
    elif isinstance(edit, Quote):
        node = trail[-1].node
        if node.style or node.holds:
            raise DeclinedError("it is not a bare word or number")
        edit = Put(edit.path, text[node.start : node.end])
        splices = [Splice(node.start, node.end, as_json(edit.value))]
    else:
        splices = editor.remove(*trail[-2:])
    result = spliced(text, splices)
    if [exactly(value) for value in _values(result)] != [exactly(applied(v, edit)) for v in _values(text)]:
        raise DeclinedError("the way that it is written leaves the edit uncertain")
    return result, edit


def _values(text: str) -> list[Any]:
    documents = list(documents_of(text))
    if any(one.error or one.parsed.duplicates or one.parsed.unread_line is not None for one in documents):
        raise DeclinedError("a repeated key or the way that it is written leaves the edit uncertain")
    return [document.parsed.value for document in documents]


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.root = tree_of(text)
        self.is_json = self.root.is_flow and all(text[entry.start] == '"' for entry in self.root.entries)

    def trail(self, path: FieldPath) -> list[Entry]:
        """The root, and then an entry for each part of the path that is written."""
        trail = [Entry("", self.root.start, self.root.start, self.root)]
        for part in path:
            if part not in trail[-1].node.children:
                break
            trail.append(trail[-1].node.children[part])
        if syntax := next(filter(None, (entry.node.unsafe_to_edit for entry in trail)), None):
            raise DeclinedError(f"it is written with {syntax}, so an edit might not stay in its place")
        return trail

    def put(self, trail: list[Entry], edit: Put) -> list[Splice]:
        entry, missing, value = trail[-1], edit.path[len(trail) - 1 :], edit.value
        for part in reversed(missing):
            value = {part: value} if isinstance(part, str) else [value]
        if missing and entry.node.holds is type(value):
            return (
                self._add_to_flow(entry.node, value) if entry.node.is_flow else self._add(entry.node, value)
            )
        return self._replace(entry, value)

    def remove(self, owner: Entry, entry: Entry) -> list[Splice]:
        parent = owner.node
        if parent.is_flow:
            return self._remove_from_flow(parent, entry)
        empty = "{}" if parent.holds is dict else "[]"
        if len(parent.entries) == 1 and isinstance(owner.key, int):
            return [Splice(entry.start, entry.node.end, empty)]
        end = self._line_end(entry.node.end)
        if self._starts_line(entry.start):
            splices = [Splice(self._line_start(entry.start), self._line_start_after(end))]
        else:  # the dash of a list's item is on this line, and stays
            splices = [Splice(len(self.text[: entry.start].rstrip(" ")), end)]
        if len(parent.entries) == 1:
            after_colon = next_token(self.text, owner.key_end) + 1
            splices.append(Splice(after_colon, after_colon, f" {empty}"))
        return splices

    def _replace(self, entry: Entry, value: Any) -> list[Splice]:
        node = entry.node
        if node.is_block:
            lines = block_lines({entry.key: value} if isinstance(entry.key, str) else [value], self._step())
            return [Splice(entry.start, node.end, self._new_line(entry.start).join(lines))]
        quote = node.style if node.style in ("'", '"') else ""
        text = as_json(value) if self.is_json else inline(value, quote)
        return [Splice(node.start, node.end, text if node.start < node.end else f" {text}")]

    def _add(self, parent: Node, value: Any) -> list[Splice]:
        new_line = self._new_line(parent.entries[0].start)
        end = self._line_end(parent.end)
        return [Splice(end, end, "".join(new_line + line for line in block_lines(value, self._step())))]

    def _add_to_flow(self, parent: Node, value: Any) -> list[Splice]:
        text = (as_json(value) if self.is_json else inline(value))[1:-1]
        if not parent.entries:
            return [Splice(parent.start + 1, parent.start + 1, text)]
        last = parent.entries[-1]
        end, comma = last.node.end, self._comma_after(last)
        line_end = self._line_end(end if comma is None else comma)
        if not self._starts_line(last.start) or parent.end <= line_end:
            return [Splice(end, end, f", {text}")]
        new_line = self._new_line(last.start)
        if self.is_json:
            lines = as_json(value, self._indent(self.root.entries[-1].start) or 2).split("\n")[1:-1]
            margin = len(lines[0]) - len(lines[0].lstrip())
            text = new_line.join(line[margin:] for line in lines)
        if comma is None:
            return [Splice(end, end, ","), Splice(line_end, line_end, new_line + text)]
        return [Splice(line_end, line_end, f"{new_line}{text},")]

    def _remove_from_flow(self, parent: Node, entry: Entry) -> list[Splice]:
        start, end, comma = entry.start, entry.node.end, self._comma_after(entry)
        splices = []
        if comma is None and entry is not parent.entries[0]:
            comma = self._comma_after(parent.entries[-2])
        if comma is not None and comma >= end and not self.text[end:comma].strip(" \t"):
            end = comma + 1
        elif comma is not None and comma < start and not self.text[comma + 1 : start].strip(" \t"):
            return [Splice(comma, end)]
        elif comma is not None:
            splices.append(Splice(comma, comma + 1))
        if self._starts_line(start) and (rest := _NOTHING_MORE.match(self.text, end)):
            return [*splices, Splice(self._line_start(start), rest.end())]
        if not _NOTHING_MORE.match(self.text, end):
            end = self._end_of(_SPACES, end)
        return [*splices, Splice(start, end)]

    def _comma_after(self, entry: Entry) -> int | None:
        offset = next_token(self.text, entry.node.end)
        return offset if self.text[offset] == "," else None

    def _step(self) -> int:
        """How far this document indents a mapping within a mapping."""
        nested = (e for e in self.root.entries if e.node.holds is dict and e.node.is_block)
        steps = (len(self._indent(e.node.entries[0].start)) - len(self._indent(e.start)) for e in nested)
        return next(steps, 2)

    def _new_line(self, offset: int) -> str:
        """A line break as this line has, and the indentation that leads back to this column."""
        end = self._line_end(offset)
        return ("\r\n" if self.text[end : end + 1] == "\r" else "\n") + self._indent(offset)

    def _indent(self, offset: int) -> str:
        return re.sub(r"\S", " ", self.text[self._line_start(offset) : offset])

    def _starts_line(self, offset: int) -> bool:
        return not self.text[self._line_start(offset) : offset].strip()

    def _line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def _line_start_after(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def _line_end(self, offset: int) -> int:
        return self._end_of(_REST_OF_LINE, offset)

    def _end_of(self, pattern: re.Pattern[str], offset: int) -> int:
        found = pattern.match(self.text, offset)
        return found.end() if found else offset
