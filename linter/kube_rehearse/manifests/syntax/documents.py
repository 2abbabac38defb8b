"""Bytes to documents: kubectl's encodings, its choice of JSON or YAML, and its splitting at `---`."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kube_rehearse.manifests.syntax import quick
from kube_rehearse.manifests.syntax.errors import LimitError, ParseError
from kube_rehearse.manifests.syntax.outline import Outline
from kube_rehearse.manifests.syntax.parsed import Parsed, Place
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.paths import FieldPath

if TYPE_CHECKING:
    from kube_rehearse.manifests.syntax.positions import Positions

_STARTS_AS_JSON = re.compile(r"\s*\{")
_LINE_BREAK = re.compile("[\n\r\x85\u2028\u2029]")


@dataclass(slots=True, eq=False)
class Document:
    text: str
    line: int
    """The number of lines before it in its file."""
    parsed: Parsed
    grammar: Grammar = Grammar.KUBECTL
    column: int = 0
    """The number of characters before it on its first line."""
    error: ParseError | None = None
    _lines: list[str] | None = None
    _outline: Outline | None = None
    _positions: "Positions | None" = None

    def line_text(self, line: int) -> str:
        if self._lines is None:
            self._lines = _LINE_BREAK.split(self.text)
        return self._lines[line] if line < len(self._lines) else ""

    def find(self, path: FieldPath) -> Place:
        """The place of a field's key or of a list's item, or else of its nearest ancestor."""
        if self.parsed.simple:
            self._outline = self._outline or Outline(self.text, self.grammar)
            if place := self._outline.find(path):
                return place
        if self._positions is None:
            from kube_rehearse.manifests.syntax.positions import Positions

            self._positions = Positions(self.text, self.grammar)
        return self._positions.find(path)


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 with a byte order mark. As in kubectl, a byte that fits neither becomes U+FFFD."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if utf16 else "utf-8", "replace")


def documents_of(
    text: str, grammar: Grammar = Grammar.KUBECTL, *, lenient: bool = False
) -> Iterator[Document]:
    """The documents up to and including the first with an error.

    `lenient` lets a document start on the line of its `---`, as Helm does.
    """
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    found = _json_or_yaml if _STARTS_AS_JSON.match(text) else _yaml_documents
    for document in found(text, grammar, lenient):
        yield document
        if document.error:
            return


def _json_or_yaml(text: str, grammar: Grammar, lenient: bool) -> list[Document]:
    documents = list(_json_documents(text))
    error = documents[-1].error
    if error is None or isinstance(error, LimitError) or len(documents) > 2:
        return documents
    # kubectl tries YAML when the first or second value fails, and reports JSON's error if that fails too.
    as_yaml = list(_yaml_documents(text, grammar, lenient))
    return documents if len(as_yaml) == 1 and (as_yaml[0].error or len(documents) == 2) else as_yaml


def _json_documents(text: str) -> Iterator[Document]:
    from kube_rehearse.manifests.syntax.json_stream import values_of

    line = line_start = counted = 0
    try:
        for value, start, end, repeats_keys in values_of(text):
            line += text.count("\n", counted, start)
            line_start = text.rfind("\n", counted, start) + 1 or line_start
            counted = start
            source = text[start:end]
            duplicates = (
                _yaml_document(source, line, Grammar.KUBECTL).parsed.duplicates if repeats_keys else ()
            )
            yield Document(source, line, Parsed(value, duplicates), column=start - line_start)
    except ParseError as error:
        yield Document(text, 0, Parsed(None), error=error)


def _yaml_documents(text: str, grammar: Grammar, lenient: bool) -> Iterator[Document]:
    first, *others = ("\n" + text.removesuffix("\n")).split("\n---")
    if first:
        yield _yaml_document(first[1:] + "\n", 0, grammar)
    line = first.count("\n")
    for chunk in others:
        rest_of_line, _, source = chunk.partition("\n")
        if rest_of_line.strip()[:1] in ("", "#"):
            yield _yaml_document(source + "\n", line + 1, grammar)
        elif lenient:
            yield _yaml_document(f"   {chunk}\n" if not source else chunk.lstrip() + "\n", line, grammar)
        else:
            error = ParseError("only a comment may follow `---` on its line", 0, 3)
            yield Document(f"---{chunk}", line, Parsed(None), error=error)
        line += chunk.count("\n") + 1


def _yaml_document(text: str, line: int, grammar: Grammar) -> Document:
    if parsed := quick.parse(text, grammar):
        return Document(text, line, parsed, grammar)
    from kube_rehearse.manifests.syntax import exact

    try:
        return Document(text, line, exact.parse(text, grammar), grammar)
    except ParseError as error:
        return Document(text, line, Parsed(None), grammar, error=error)
