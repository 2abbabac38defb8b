"""Paths within a repository: text with `/`, from its top, which is `.`."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

# Not `test`, which is as often an environment.
_SAMPLES = ("docs", "examples", "fixtures", "samples", "testdata", "tests", "third_party", "vendor")
_NOT_FIXED = re.compile(r"[*?\[{]")


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


@lru_cache(maxsize=1 << 16)
def lineage(path: str) -> tuple[str, ...]:
    """The path, and each folder above it."""
    found = [path]
    while found[-1] != ".":
        found.append(folder_of(found[-1]))
    return tuple(found)


@lru_cache(maxsize=1 << 15)
def _with_folders(paths: frozenset[str]) -> tuple[str, ...]:
    """An application's paths are asked about many times."""
    return tuple(set[str]().union(*map(lineage, paths)))


def from_top(path: str) -> str:
    """A controller's path, which cannot leave its source."""
    return posixpath.normpath("/" + path.replace("\0", "").lstrip("/"))[1:] or "."


def fixed_part(pattern: str) -> str:
    """The folder below which everything lies that a glob, a template or a variable can stand for."""
    sign = _NOT_FIXED.search(pattern)
    return pattern[: sign.start()].rpartition("/")[0] if sign else pattern


def literal_part(path: str) -> str:
    """The fixed part of a controller's path, from the top."""
    return from_top(fixed_part(path))


def is_sample(path: str) -> bool:
    return path != "." and any(part in _SAMPLES or part.startswith(".") for part in path.split("/"))


class PathSet:
    """Files, such as those that changed. A folder among them stands for all below it."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self.paths = frozenset(paths)
        self._folders = set[str]().union(*map(lineage, self.paths))

    def holds(self, path: str) -> bool:
        return not self.paths.isdisjoint(lineage(path))

    def within(self, paths: Iterable[str]) -> list[str]:
        """Those of the set that are among these paths, or lie in one."""
        wanted = PathSet(self._folders.intersection(paths))
        if wanted.paths <= self.paths:
            return sorted(wanted.paths)
        return sorted(filter(wanted.holds, self.paths))

    def meets(self, paths: Collection[str]) -> bool:
        """Whether any of these files or folders holds one of the set, or lies in one."""
        if not self._folders.isdisjoint(paths):
            return True
        return bool(self.paths) and not self.paths.isdisjoint(_with_folders(frozenset(paths)))
