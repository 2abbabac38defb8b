"""A file as text to edit: its encoding, its documents, and the field that a location points at."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kube_rehearse.fixing.edits import DeclinedError
from kube_rehearse.fixing.text.editor import Splice, spliced, tree_of
from kube_rehearse.manifests.syntax.documents import Document, documents_of
from kube_rehearse.manifests.unknowns import ENCRYPTED
from kube_rehearse.model.paths import FieldPath

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}
_TEMPLATE = re.compile(r"(?m)^# Source: (.*\S)")
_BARE_SEPARATOR = re.compile(r"---[ \t]*\r?\n")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#.*)?\r?\n")


class Span(NamedTuple):
    """One document's part of a file's text."""

    start: int
    end: int


class SourceFile:
    def __init__(self, data: bytes) -> None:
        self._mark = next(mark for mark in _ENCODINGS if data.startswith(mark))
        try:
            text = data[len(self._mark) :].decode(_ENCODINGS[self._mark])
        except UnicodeDecodeError:
            raise DeclinedError("its file is neither UTF-8 nor UTF-16") from None
        self._lent = "" if text.endswith("\n") else "\r\n" if "\r\n" in text else "\n"
        self.text = text + self._lent
        """Always ends with a line break. One that the file lacks is taken off again."""
        self.is_encrypted = ENCRYPTED in text
        self._templates = list(_TEMPLATE.finditer(self.text))

    def template_of(self, span: Span) -> str | None:
        """The chart file that Helm's last `# Source:` comment in or before the document names."""
        index = bisect_right(self._templates, span.end - 1, key=lambda found: found.start())
        return self._templates[index - 1][1] if index else None

    def data_with(self, splices: Iterable[Splice]) -> bytes:
        text = spliced(self.text, splices)
        if self._lent:
            text = text.removesuffix("\n").removesuffix("\r")
        return self._mark + text.encode(_ENCODINGS[self._mark])

    def fields_at(self, line: int, column: int) -> Iterator[tuple[Span, FieldPath]]:
        """The fields that start on a line, the nearest to the column first. Both count from 1."""
        offset = self._offset(line - 1, column - 1)
        index = bisect_right(self._spans, offset, key=lambda span: span.start) - 1
        on_line = range(self._offset(line - 1), self._offset(line))
        return self._fields_in(self._spans[index], offset, on_line) if index >= 0 else iter(())

    def _fields_in(self, span: Span, offset: int, on_line: range) -> Iterator[tuple[Span, FieldPath]]:
        found = []
        for path, entry in tree_of(self.text[span.start : span.end]).walk():
            if (start := span.start + entry.pointed_at.start) in on_line:
                found.append((abs(start - offset), path))
            elif entry.node.style == "|" and entry.node.start < offset - span.start < entry.node.end:
                # A patch within a kustomization is a document of its own.
                lines = (
                    self.text.index("\n", span.start + at) + 1 for at in (entry.node.start, entry.node.end)
                )
                yield from self._fields_in(Span(*lines), offset, on_line)
        yield from ((span, path) for _, path in sorted(found, key=lambda pair: pair[0]))

    def without_document(self, span: Span) -> Splice:
        """Comments above and below it stay. With none above, the separator before it goes too."""
        root = tree_of(self.text[span.start : span.end])
        start, end = span.start + root.start, span.start + root.end
        line_start = self.text.rfind("\n", 0, start) + 1
        rest = _REST_OF_LINE.match(self.text, end)
        if not rest or self.text[line_start:start].strip():
            return Splice(start, end)
        above = self.text.rfind("\n", 0, max(span.start - 1, 0)) + 1
        is_alone = not (self.text[span.start : start] + self.text[rest.end() : span.end]).strip()
        if is_alone and _BARE_SEPARATOR.fullmatch(self.text, above, span.start):
            return Splice(above, max(span.end, rest.end()))
        return Splice(line_start, rest.end())

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    @cached_property
    def _spans(self) -> list[Span]:
        return [self._span_of(document) for document in documents_of(self.text, lenient=True)]

    def _span_of(self, document: Document) -> Span:
        lines = document.text.count("\n")
        last_column = len(document.text.rpartition("\n")[2]) + (0 if lines else document.column)
        return Span(
            self._offset(document.line, document.column), self._offset(document.line + lines, last_column)
        )

    def _offset(self, line: int, column: int = 0) -> int:
        return self._line_starts[line] + column if line < len(self._line_starts) else len(self.text)
