"""What the parsers hand back. Lines and columns count from 0, within one document's text."""

from typing import Any, NamedTuple


class DuplicateKey(NamedTuple):
    key: str
    line: int
    column: int
    earlier_line: int


class Parsed(NamedTuple):
    value: Any
    duplicates: tuple[DuplicateKey, ...] = ()
    unread_line: int | None = None
    """Where text goes on although the document has ended."""


class Place(NamedTuple):
    line: int
    column: int
    length: int
