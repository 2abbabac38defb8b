"""What a report tells its reader."""

from enum import StrEnum
from typing import NamedTuple

from kube_rehearse.model.objects import ObjectId


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


class Location(NamedTuple):
    """A place in a file; lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    length: int = 1
    excerpt: str | None = None
    """The line's text, unless it might show a Secret's value."""
    template: str | None = None
    """The chart file that the text was rendered from."""
    label: str = ""
    """What is at this place, such as "the value that feeds it"."""
    related: tuple["Location", ...] = ()
    """Further places that an origin knows of. The engine lists them after this one."""


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    remedy: str
    object: ObjectId | None = None
    api_version: str | None = None
    field: str | None = None
    details: tuple[tuple[str, str], ...] = ()
    """Labelled lines, such as the live value and the new one."""
    commands: tuple[str, ...] = ()
    """Quoted shell lines that carry out the remedy."""
    locations: tuple[Location, ...] = ()
    """The first is the primary one, the line to change. The others are related."""
    is_new: bool | None = None
    """Whether the change brings it, as against the base having it too. None without a base."""
