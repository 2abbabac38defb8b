"""Bytes to documents: kubectl's encodings, its choice of JSON or YAML, and its splitting at `---`."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kube_rehearse.manifests.syntax import quick
from kube_rehearse.manifests.syntax.errors import LimitError, ParseError
from kube_rehearse.manifests.syntax.parsed import Parsed, Place
from kube_rehearse.manifests.syntax.quick_places import place_of
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.shortcuts import shortcut

if TYPE_CHECKING:
    from kube_rehearse.manifests.syntax.nodes import Node

# Most documents of a base are the input's own, and so are parsed once.
_REMEMBERED: dict[Grammar, dict[str, Parsed]] = {grammar: {} for grammar in Grammar}
_MOST_REMEMBERED = 2**17
_LONGEST_REMEMBERED = 2**21
_STARTS_AS_JSON = re.compile(r"\s*\{")
_LINE_BREAK = lazy_pattern("[\n\r\x85\u2028\u2029]")


@dataclass(slots=True, weakref_slot=True, eq=False)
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
    _root: "Node | None" = None

    def line_text(self, line: int) -> str:
        if self._lines is None:
            self._lines = _LINE_BREAK.split(self.text)
        return self._lines[line] if line < len(self._lines) else ""

    def find(self, path: FieldPath) -> Place:
        """The place of a field's key or of a list's item, or else of its nearest ancestor."""
        if self._root is None:
            if place := place_of(self.text, self.grammar, path):
                return place
            from kube_rehearse.manifests.syntax.nodes import root_of

            self._root = root_of(self.text, self.grammar)
        return self._root.find(path)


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
    """kubectl goes on in YAML when the first or second JSON value fails, unless that fails too."""
    *read, last = _json_documents(text)
    if last.error is None or isinstance(last.error, LimitError) or len(read) > 1:
        return [*read, last]
    if read:
        end = text.index("{") + len(read[0].text)
        text = "\n" * text.count("\n", 0, end) + text[end:].lstrip(" \t")
    rest = list(_yaml_documents(text, grammar, lenient))
    return [*read, last] if len(rest) == 1 and rest[0].error else read + rest


def _json_documents(text: str) -> Iterator[Document]:
    from kube_rehearse.manifests.syntax.json_stream import values_of

    line = line_start = counted = 0
    try:
        for value, start, end, repeats_keys in values_of(text):
            line += text.count("\n", counted, start)
            line_start = text.rfind("\n", counted, start) + 1 or line_start
            counted = start
            source = text[start:end]
            as_yaml = _yaml_document(source + "\n", line, Grammar.KUBECTL) if repeats_keys else None
            duplicates = as_yaml.parsed.duplicates if as_yaml else ()
            yield Document(source, line, Parsed(value, duplicates), column=start - line_start)
    except ParseError as error:
        yield Document(text, 0, Parsed(None), error=error)


def _yaml_documents(text: str, grammar: Grammar, lenient: bool) -> Iterator[Document]:
    sources, bad_separator = _split(text, lenient)
    for source, line in sources:
        yield _yaml_document(source, line, grammar)
    if bad_separator:
        yield bad_separator


def _split(text: str, lenient: bool) -> tuple[list[tuple[str, int]], Document | None]:
    """Each document's text and line, as far as a separator that is an error."""
    first, *chunks = ("\n" + text.removesuffix("\n")).split("\n---")
    sources: list[tuple[str, int]] = []
    source, start = first[1:], 0
    line = first.count("\n")
    for chunk in chunks:
        rest_of_line, _, below = chunk.partition("\n")
        bare = not rest_of_line or rest_of_line.strip()[:1] in ("", "#")
        # kubectl passes the first line of a file on to the parser, for which `---#` is no separator.
        if not lenient and (not bare or (line == 0 and rest_of_line[:1] == "#")):
            error = ParseError("only a space and a comment may follow `---` on its line", 0, 3)
            return sources, Document(f"---{chunk}", line, Parsed(None), error=error)
        if source:
            sources.append((source + "\n", start))
        source, start = (below, line + 1) if bare else (chunk.lstrip(" \t"), line)
        line += chunk.count("\n") + 1
    if source:
        sources.append((source + "\n", start))
    return sources, None


def _yaml_document(text: str, line: int, grammar: Grammar) -> Document:
    text = text.removeprefix("\ufeff")
    if parsed := _remembered(text, grammar):
        return Document(text, line, parsed, grammar)
    try:
        parsed = quick.parse(text, grammar) or _parse_exactly(text, grammar)
    except ParseError as error:
        # A fresh error, as this one's traceback holds on to the whole parser.
        return Document(
            text, line, Parsed(None), grammar, error=type(error)(error.message, error.line, error.column)
        )
    if len(text) <= _LONGEST_REMEMBERED:
        if len(remembered := _REMEMBERED[grammar]) >= _MOST_REMEMBERED:
            remembered.clear()
        remembered[text] = parsed
    return Document(text, line, parsed, grammar)


def _parse_exactly(text: str, grammar: Grammar) -> Parsed:
    from kube_rehearse.manifests.syntax import exact

    return exact.parse(text, grammar)


@shortcut(gives_up=None)
def _remembered(text: str, grammar: Grammar) -> Parsed | None:
    return _REMEMBERED[grammar].get(text)
