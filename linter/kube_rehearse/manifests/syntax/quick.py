"""Everyday YAML, read a line at a time. Whatever else it meets goes to the exact parser.

Anchors, tags, repeated keys, brackets that span lines and every error are left to that one.
"""

import re
from typing import Any

from kube_rehearse.manifests.syntax.errors import MAX_DEPTH
from kube_rehearse.manifests.syntax.inline import MAX_FLOW_DEPTH, QUOTED, UnusualError, unquote
from kube_rehearse.manifests.syntax.lines import BLOCK, END, NESTED, NO_CONTENT, OPEN_QUOTE, WHOLE, shapes_of
from kube_rehearse.manifests.syntax.parsed import Parsed
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.shortcuts import shortcut

_DEEPEST = MAX_DEPTH - MAX_FLOW_DEPTH - 2
_WHOLE_QUOTE = lazy_pattern(rf"({QUOTED})(?: +#.*| *)$", re.MULTILINE)
_FOLDED_BREAK = lazy_pattern(r"^([^ \t\n].*+)\n(\n*+)(?=[^ \t\n])", re.MULTILINE)
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_ENDS_PLAIN_TEXT = lazy_pattern(r": |:$| #")


@shortcut(gives_up=None)
def parse(text: str, grammar: Grammar) -> Parsed | None:
    """The text ends with a line break. None unless it is a mapping, or empty, in everyday YAML."""
    reader = _Reader(text, grammar)
    shapes = reader.shapes
    at = reader.content_from(0) if shapes[0][0] else 0
    if shapes[at][0] or shapes[at][1]:
        return Parsed(None) if shapes[at] is END else None
    try:
        value, at = reader.mapping(at, 0, 1)
    except UnusualError:
        return None
    return Parsed(value) if shapes[at] is END else None


class _Reader:
    """Each method takes the line where a value starts, and returns it with the next line of content.

    A line that fits no open collection closes them all, which `parse` notices.
    """

    __slots__ = ("lines", "shapes")

    def __init__(self, text: str, grammar: Grammar) -> None:
        self.lines = text.split("\n")
        self.shapes = shapes_of(self.lines, grammar)

    def content_from(self, at: int) -> int:
        while self.shapes[at][0] == NO_CONTENT:
            at += 1
        return at

    def mapping(self, at: int, column: int, depth: int) -> tuple[dict[str, Any], int]:
        shapes = self.shapes
        mapping: dict[str, Any] = {}
        _, _, key, value, form, _ = shapes[at]
        while True:
            if key is None or key in mapping:
                raise UnusualError
            at += 1
            indent, after_dash, next_key, next_value, next_form, _ = shapes[at]
            if form or indent > column:
                if form != NESTED:
                    value, at = self._scalar(at - 1, column)
                elif indent > column and next_key and not after_dash and depth <= _DEEPEST:
                    value, at = self.mapping(at, indent, depth + 1)
                else:
                    value, at = self._nested(at, column, depth, True)
                indent, after_dash, next_key, next_value, next_form, _ = shapes[at]
            mapping[key] = value
            if indent != column:
                return mapping, at
            if after_dash:
                raise UnusualError
            key, value, form = next_key, next_value, next_form

    def _sequence(self, at: int, column: int, depth: int) -> tuple[list[Any], int]:
        items: list[Any] = []
        while True:
            indent, after_dash, key, item, form, _ = self.shapes[at]
            if indent != column or not after_dash:
                return items, at
            if key is not None:
                item, at = self.mapping(at, after_dash, depth + 1)
            elif form == NESTED:
                item, at = self._nested(at + 1, column, depth, False)
            else:
                item, at = self._scalar(at, column)
            items.append(item)

    def _nested(self, at: int, column: int, depth: int, under_key: bool) -> tuple[Any, int]:
        indent, after_dash, key, _, form, _ = self.shapes[at]
        if indent == NO_CONTENT:
            return self._nested(self.content_from(at), column, depth, under_key)
        if depth > _DEEPEST:
            raise UnusualError
        if after_dash and (indent > column or (under_key and indent == column)):
            return self._sequence(at, indent, depth + 1)
        if indent <= column:
            return None, at
        if key is not None:
            return self.mapping(at, indent, depth + 1)
        if form == BLOCK:
            raise UnusualError
        return self._scalar(at, column)

    def _scalar(self, at: int, column: int) -> tuple[Any, int]:
        """`column` is that of the collection that holds it: its further lines lie deeper."""
        _, _, _, value, form, written = self.shapes[at]
        at += 1
        if form == BLOCK:
            value, at = self._block(at, column, value)
        elif form == OPEN_QUOTE:
            value, at = self._quoted(at, column, written)
        elif form != WHOLE:
            raise UnusualError
        elif self.shapes[at][0] > column and written[0] not in "'\"[{" and " #" not in written:
            value, at = self._plain(at, column, written.rstrip(" "), value)
        return value, self.content_from(at)

    def _plain(self, at: int, column: int, first: str, value: Any) -> tuple[Any, int]:
        parts = [first]
        breaks = 0
        while self.shapes[at][0] > column and not (line := self.lines[at].strip(" ")).startswith("#"):
            if not line:
                breaks += 1
            elif _ENDS_PLAIN_TEXT.search(line) or not line.isprintable():
                raise UnusualError
            else:
                parts += "\n" * breaks or " ", line
                breaks = 0
            at += 1
        return "".join(parts) if len(parts) > 1 else value, at

    def _quoted(self, start: int, column: int, first: str) -> tuple[str, int]:
        end = start
        while self.shapes[end][0] > column:
            end += 1
        text = "\n".join([first, *self.lines[start:end]])
        whole = _WHOLE_QUOTE.match(text)
        if not whole or "\t" in text or _NOT_TEXT.search(text):
            raise UnusualError
        return unquote(whole[1]), start + whole[1].count("\n")

    def _block(self, start: int, column: int, header: str) -> tuple[str, int]:
        lines, last = self.lines, len(self.lines) - 1
        margin = " " * self._block_indent(start, column, header)
        end = start
        while end < last and (lines[end].startswith(margin) or not lines[end].strip(" ")):
            end += 1
        width = len(margin)
        text = "".join([line[width:] + "\n" for line in lines[start:end]])
        if _NOT_TEXT.search(text):
            raise UnusualError
        if header[0] == ">":
            text = _FOLDED_BREAK.sub(lambda match: match[1] + (match[2] or " "), text)
        if header[-1] != "+":
            text = text.rstrip("\n")
            text += "\n" if text and header[-1] != "-" else ""
        return text, end

    def _block_indent(self, at: int, column: int, header: str) -> int:
        if header[1:2].isdigit():
            return column + int(header[1])
        while not self.lines[at] and self.shapes[at] is not END:
            at += 1
        content = self.lines[at].lstrip(" ")
        indent = len(self.lines[at]) - len(content)
        if content[:1] == "\t" or (indent and not content):
            raise UnusualError
        return max(indent, column + 1)
