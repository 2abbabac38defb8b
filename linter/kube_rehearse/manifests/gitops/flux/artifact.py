"""What Flux's source-controller leaves out when it packs a source into an artifact."""

import os
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kube_rehearse.model.values import Json, dig_text

if TYPE_CHECKING:
    from pathspec import PathSpec, Pattern

IGNORE_FILE = ".sourceignore"

_ALWAYS = ".git/\n.gitignore\n.gitmodules\n.gitattributes"
_BY_DEFAULT = """
    *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml
    appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml
    .sops.yaml .flux.yaml
""".replace(" ", "\n")
# Nearly every path has none of these, and so needs no matching.
_TELLING_PARTS = tuple(
    f"/{pattern}".removeprefix("/*") for pattern in (*_ALWAYS.split(), *_BY_DEFAULT.split())
)


class _Patterns(NamedTuple):
    spec: "PathSpec[Pattern]"
    folder: str
    name: str


class _Folder(NamedTuple):
    is_behind_link: bool
    ignore_files: tuple[str, ...]
    patterns: tuple[_Patterns, ...]
    """The nearest first, as that one decides."""


class Artifact:
    """Threads may share it, for as long as the files stay as they are.

    `source` is the GitRepository, OCIRepository or Bucket. Without it, its `spec.ignore` is not known.
    """

    def __init__(self, root: str, source: Json | None = None) -> None:
        self.given_root, self.root = root, os.path.realpath(root)
        self.is_known = source is not None
        self._top = os.path.join(self.root, "")
        self._is_filtered = dig_text(source, "kind") != "ExternalArtifact"
        spec = _compiled(dig_text(source, "spec", "ignore"))
        self._ignore = (_Patterns(spec, self._top, "the source's spec.ignore"),) if spec else ()
        self._folders: dict[str, _Folder] = {}

    def why_left_out(self, path: str) -> str:
        """Empty if the artifact has the file. `path` is absolute, and its links are not yet followed."""
        if not self._is_filtered or not path.startswith(self._top):
            return ""
        if self.is_linked(path):
            return "Flux leaves symbolic links out"
        for spec, folder, name in self._ignore + self._folder(os.path.dirname(path)).patterns:
            if (is_ignored := _verdict(spec, path[len(folder) :])) is not None:
                return f"{name} leaves it out" if is_ignored else ""
        inside = path[len(self._top) :]
        if not any(map(f"/{inside}".__contains__, _TELLING_PARTS)):
            return ""
        if _matches(_ALWAYS, inside) or (_matches(_BY_DEFAULT, inside) and not self._has_own_patterns):
            return "Flux leaves such files out by default"
        return ""

    def is_linked(self, path: str) -> bool:
        return self._folder(os.path.dirname(path)).is_behind_link or os.path.islink(path)

    def real_folder(self, inside: str) -> str:
        """Of a normalised path from the root. Most lie behind no link, and their parents are known."""
        folder = self._top + inside if inside else self.root
        return os.path.realpath(folder) if self._folder(folder).is_behind_link else folder

    def ignore_files_in(self, folder: str) -> tuple[str, ...]:
        """Those that have a say about a folder's files, whether or not they exist."""
        return self._folder(folder).ignore_files

    def _folder(self, path: str) -> _Folder:
        if (known := self._folders.get(path)) is not None:
            return known
        prefix = os.path.join(path, "")
        if not prefix.startswith(self._top):
            return _Folder(False, (), ())
        above = _Folder(False, (), ()) if path == self.root else self._folder(os.path.dirname(path))
        file = prefix + IGNORE_FILE
        own = (_Patterns(spec, prefix, file[len(self._top) :]),) if (spec := _read(file)) else ()
        is_behind_link = above.is_behind_link or os.path.islink(path)
        self._folders[path] = _Folder(is_behind_link, (file, *above.ignore_files), own + above.patterns)
        return self._folders[path]

    @cached_property
    def _has_own_patterns(self) -> bool:
        """One pattern, anywhere in the source, turns the default list off."""
        if self._ignore:
            return True
        for folder, folders, files in os.walk(self.root):
            folders[:] = (name for name in folders if name != ".git")
            if IGNORE_FILE in files and _read(os.path.join(folder, IGNORE_FILE)):
                return True
        return False


def _read(file: str) -> "PathSpec[Pattern] | None":
    return (
        _compiled(Path(file).read_text(encoding="utf-8", errors="replace")) if os.path.isfile(file) else None
    )


def _verdict(spec: "PathSpec[Pattern]", path: str) -> bool | None:
    """The last pattern that matches the file, or a folder above it, decides."""
    names = [path, *(path[: end + 1] for end, character in enumerate(path) if character == "/")]
    patterns = (pattern for pattern in reversed(list(spec.patterns)) if pattern.include is not None)
    return next((pattern.include for pattern in patterns if any(map(pattern.match_file, names))), None)


def _matches(text: str, path: str) -> bool:
    spec = _compiled(text)
    return spec is not None and spec.match_file(path)


@cache
def _compiled(text: str) -> "PathSpec[Pattern] | None":
    """None if the text has no pattern."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if not lines:
        return None
    from pathspec import PathSpec

    # Flux takes a lone `!` and a trailing backslash as matching nothing, where pathspec refuses them.
    usable = ("#" if line.strip() == "!" or line.rstrip().endswith("\\") else line for line in lines)
    return PathSpec.from_lines("gitignore", usable, backend="simple")
