"""What Flux's source-controller leaves out of a repository: its own list, and what `.sourceignore` adds."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

IGNORE_FILE = ".sourceignore"
ALWAYS_IGNORED = frozenset(
    """.git .github .circleci .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
    codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml""".split()  # noqa: SIM905
)


class Pattern(NamedTuple):
    """One line, as in `.gitignore`."""

    folder: Path
    parts: tuple[str, ...]
    keeps: bool
    folders_only: bool

    def matches(self, file: Path) -> bool:
        """The file itself, or a folder above it."""
        names = file.relative_to(self.folder).parts[: -1 if self.folders_only else None]
        reached = {0}
        for part in self.parts:
            if part == "**":
                reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        return bool(reached)


def patterns_above(folder: str) -> list[Pattern]:
    """From the top of the repository down. Outside a repository there are none."""
    parents = Path(os.path.abspath(folder)).parents
    top = next((index for index, path in enumerate(parents) if os.path.exists(path / ".git")), -1)
    if os.path.exists(os.path.join(folder, ".git")):
        return []
    return [pattern for path in reversed(parents[: top + 1]) for pattern in patterns_in(str(path))]


def patterns_in(folder: str) -> list[Pattern]:
    file = Path(os.path.abspath(folder), IGNORE_FILE)
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines() if os.path.isfile(file) else []
    return [_pattern(file.parent, line) for line in map(str.rstrip, lines) if line and line[0] != "#"]


def is_ignored(file: str, patterns: list[Pattern]) -> bool:
    """The last pattern that matches decides."""
    path = Path(os.path.abspath(file))
    return next((not pattern.keeps for pattern in reversed(patterns) if pattern.matches(path)), False)


def _pattern(folder: Path, line: str) -> Pattern:
    text = line.removeprefix("!").removesuffix("/")
    parts = tuple(text.removeprefix("/").split("/")) if "/" in text else ("**", text)
    return Pattern(folder, parts, keeps=line[0] == "!", folders_only=line.endswith("/"))
