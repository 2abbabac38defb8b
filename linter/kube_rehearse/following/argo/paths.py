"""Paths in a source repository. As in Argo CD, none may lead out of it."""

import os
import re
from pathlib import Path
from typing import Protocol

GLOB_SIGN = re.compile(r"[*?\[]")


class Repositories(Protocol):
    def folder_of(self, url: str, revision: str, path: str = "", /) -> Path:
        """UnavailableError if the repository is not at hand."""


def inside(root: Path, path: Path) -> Path | None:
    """The path without `..` in it. None if it, or a link on the way, leads out of the root."""
    if "\0" in str(path):
        return None
    plain = Path(os.path.normpath(path))
    return plain if Path(os.path.realpath(plain)).is_relative_to(os.path.realpath(root)) else None
