"""Every kind that Kubernetes serves or once served. `python -m scripts.generate_kinds` writes the table."""

from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("kinds.txt")


class BuiltinKind(NamedTuple):
    plural: str
    namespaced: bool
    introduced: tuple[int, int]
    """(1, 0) for all that is older than the oldest schemas."""
    removed: tuple[int, int] | None
    replacement: str | None
    """The apiVersion to move to."""
    on_by_default: bool


def _row(line: str) -> tuple[tuple[str, str], BuiltinKind]:
    api_version, kind, plural, scope, introduced, removed, replacement, default = line.split()
    return (api_version, kind), BuiltinKind(
        plural=plural,
        namespaced=scope == "Namespaced",
        introduced=(1, int(introduced[2:])),
        removed=None if removed == "-" else (1, int(removed[2:])),
        replacement=None if replacement == "-" else replacement,
        on_by_default=default == "on",
    )


BUILTIN_KINDS = dict(_row(line) for line in TABLE.read_text("ascii").splitlines() if line[0] != "#")
