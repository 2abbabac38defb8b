"""The text of one file, read into manifests or into plain values."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.comments import ignore_comments
from kube_rehearse.manifests.dialects import DIALECTS, Dialect
from kube_rehearse.manifests.helm_output import without_helm_messages
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import Document, decode, documents_of
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.manifests.unknowns import SIGNS, is_encrypted, with_unknowns
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import IGNORE_COMMENT, Input, Manifest
from kube_rehearse.model.values import dig_text

_SOURCE = re.compile(r"\n*# Source: (.*\S)")
_MARKS = (IGNORE_COMMENT, "\ufffd", *SIGNS)
"""All that `_add_document` looks for in the text."""
_LONGEST_REMEMBERED = 2**16


class FileDocuments:
    """A file's documents, before it is settled whether they are manifests."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._dialect = dialect
        text, self._helm_message_line = without_helm_messages(text)
        self._documents = list(documents_of(text, dialect.grammar, lenient=dialect.lenient_separators))
        self.values = [one.parsed.value for one in self._documents if one.parsed.value is not None]
        # A single character is found ten times as quickly as a word.
        is_marked = any([mark[0] in text and mark in text for mark in _MARKS])  # noqa: C419
        self._is_plain = not is_marked and all(map(_is_plain_object, self._documents))

    @property
    def has_error(self) -> bool:
        return any(document.error for document in self._documents[-1:])

    def add_to(self, found: Input, file: str) -> None:
        if self._helm_message_line is not None and not self._dialect.lenient_separators:
            found.problems.append(problems.helm_messages(file, self._helm_message_line, self._dialect))
        template = None
        for document in self._documents:
            if document.text[:1] in "\n#" and (source := _SOURCE.match(document.text)):
                template = source[1]
            origin = TextOrigin(file, template, document)
            if not self._is_plain:
                _add_document(found, origin, self._dialect)
            elif document.parsed.value:
                found.manifests.append(Manifest(document.parsed.value, origin))


def documents_in(text: str, dialect: Dialect) -> FileDocuments:
    """Most files of a base are the input's own, and so are taken apart once."""
    return (_short_documents_in if len(text) <= _LONGEST_REMEMBERED else FileDocuments)(text, dialect)


@lru_cache(maxsize=2**14)
def _short_documents_in(text: str, dialect: Dialect) -> FileDocuments:
    return FileDocuments(text, dialect)


def _is_plain_object(document: Document) -> bool:
    """Or empty. `_add_document` would then have nothing to say of it, unless the text is marked."""
    body, duplicates, unread_line = document.parsed
    is_whole = not duplicates and unread_line is None and document.error is None
    return is_whole and (body is None or (_is_object(body) and "items" not in body))


def read_text(text: str, file: str, dialect: str) -> Input:
    found = Input()
    FileDocuments(text, DIALECTS[dialect]).add_to(found, file)
    return found


def parse_documents(data: bytes | str, file: str) -> list[Any]:
    """The plain values of a YAML or JSON text that is not a manifest. Empty documents are left out."""
    values = []
    for document in documents_of(decode(data) if isinstance(data, bytes) else data):
        if error := document.error:
            raise CannotRunError(
                f"{file}:{document.line + error.line + 1}:{error.column + 1}: {error.message}"
            )
        if document.parsed.value is not None:
            values.append(document.parsed.value)
    return values


def _add_document(found: Input, origin: TextOrigin, dialect: Dialect) -> None:
    document = origin.document
    value, duplicates, unread_line = document.parsed
    if document.error:
        found.problems.append(problems.unreadable(origin, document.error, dialect))
    if IGNORE_COMMENT in document.text:
        found.ignore_comments.extend(ignore_comments(origin))
    if duplicates:
        found.problems.extend(problems.duplicate_key(origin, duplicate, dialect) for duplicate in duplicates)
    if unread_line is not None:
        found.problems.append(problems.unread_text(origin, unread_line, dialect))
    if "\ufffd" in document.text and value is not None:
        found.problems.extend(problems.wrong_encoding(origin, dialect))
    if value is None or (not value and dialect.grammar is Grammar.KUSTOMIZE):
        return
    value = with_unknowns(value, document.text)
    if not _is_list(value, dialect):
        _add_object(found, origin, value, dialect)
        return
    for path, item in _parts_of(value, dialect):
        part = TextOrigin(origin.file, origin.template, document, path)
        if not _is_list(item, dialect):
            _add_object(found, part, item, dialect)
        elif not dig_text(item, "apiVersion"):
            found.problems.append(problems.list_without_api_version(part, dialect))


def _add_object(found: Input, origin: TextOrigin, body: Any, dialect: Dialect) -> None:
    if not _is_object(body):
        found.problems.append(problems.not_an_object(origin, body, dialect))
    elif is_encrypted(body["kind"]):
        found.skipped[origin.file] = "encrypted whole, kind and name included"
        found.unchecked["the objects of files that SOPS encrypted whole"] = []
    else:
        found.manifests.append(Manifest(body, origin))


def _is_object(body: Any) -> bool:
    if type(body) is not dict:
        return False
    api_version, kind = body.get("apiVersion"), body.get("kind")
    return isinstance(api_version, str) and isinstance(kind, str) and bool(api_version and kind)


def _parts_of(whole: Any, dialect: Dialect) -> Iterator[tuple[FieldPath, Any]]:
    """A List and all that it holds, breadth first. It lends its type to items that have none."""
    waiting: deque[tuple[FieldPath, Any]] = deque([((), whole)])
    while waiting:
        path, value = waiting.popleft()
        yield path, value
        if not _is_list(value, dialect):
            continue
        inherited = {"apiVersion": value.get("apiVersion"), "kind": value["kind"].removesuffix("List")}
        for index, item in enumerate(value["items"] or ()):
            if isinstance(item, dict) and not item.get("kind") and not item.get("apiVersion"):
                item = {**item, **inherited}
            waiting.append(((*path, "items", index), item))


def _is_list(value: Any, dialect: Dialect) -> bool:
    if not isinstance(value, dict) or "items" not in value or not isinstance(value["items"], list | None):
        return False
    kind = dig_text(value, "kind")
    return kind.endswith("List") if dialect.grammar is Grammar.KUSTOMIZE else bool(kind)
