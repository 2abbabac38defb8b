"""What Flux's source-controller leaves out when it packs a source into an artifact."""

import os
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kube_rehearse.manifests.gitops.source_ignore import IGNORE_FILE
from kube_rehearse.model.values import Json, dig_text

if TYPE_CHECKING:
    from pathspec import PathSpec, Pattern

_ALWAYS = ".git/ .gitignore .gitmodules .gitattributes"
_BY_DEFAULT = """
    *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml
    appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml
    .sops.yaml .flux.yaml
"""


class Artifact:
    """`source` is the GitRepository, OCIRepository or Bucket. Without it, its `spec.ignore` is not known."""

    def __init__(self, root: str, source: Json | None = None) -> None:
        self.root = os.path.realpath(root)
        self.is_known = source is not None
        self._is_filtered = dig_text(source, "kind") != "ExternalArtifact"
        self._ignore = _patterns(dig_text(source, "spec", "ignore"))
        self._patterns: dict[str, PathSpec[Pattern] | None] = {}

    def why_left_out(self, path: str) -> str:
        """Empty if the artifact has the file. `path` is absolute, and its links are not yet followed."""
        if not self._is_filtered or not path.startswith(os.path.join(self.root, "")):
            return ""
        if os.path.realpath(path) != path:
            return "Flux leaves symbolic links out"
        inside = os.path.relpath(path, self.root)
        for patterns, folder, name in self._lists_for(path):
            verdict = patterns.check_file(os.path.relpath(path, folder)).include if patterns else None
            if verdict is not None:
                return f"{name} leaves it out" if verdict else ""
        if _matches(_ALWAYS, inside) or (_matches(_BY_DEFAULT, inside) and not self._has_own_patterns):
            return "Flux leaves such files out by default"
        return ""

    def ignore_files_of(self, path: str) -> Iterator[str]:
        """Those that have a say about a path, whether or not they exist; the nearest first."""
        folders = (folder for folder in Path(path).parents if folder.is_relative_to(self.root))
        return (os.path.join(folder, IGNORE_FILE) for folder in folders)

    def _lists_for(self, path: str) -> Iterator[tuple["PathSpec[Pattern] | None", str, str]]:
        yield self._ignore, self.root, "the source's spec.ignore"
        for file in self.ignore_files_of(path):
            yield self._patterns_in(file), os.path.dirname(file), os.path.relpath(file, self.root)

    def _patterns_in(self, file: str) -> "PathSpec[Pattern] | None":
        if file not in self._patterns:
            text = Path(file).read_text(encoding="utf-8", errors="replace") if os.path.isfile(file) else ""
            self._patterns[file] = _patterns(text)
        return self._patterns[file]

    @cached_property
    def _has_own_patterns(self) -> bool:
        """One pattern, anywhere in the source, turns the default list off."""
        if self._ignore:
            return True
        for folder, folders, files in os.walk(self.root):
            folders[:] = (name for name in folders if name != ".git")
            if IGNORE_FILE in files and self._patterns_in(os.path.join(folder, IGNORE_FILE)):
                return True
        return False


def _matches(listed: str, path: str) -> bool:
    patterns = _patterns("\n".join(listed.split()))
    return patterns is not None and patterns.match_file(path)


@cache
def _patterns(text: str) -> "PathSpec[Pattern] | None":
    """None if the text has no pattern."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if not lines:
        return None
    from pathspec import PathSpec

    # Flux takes these two as matching nothing, where pathspec refuses them.
    return PathSpec.from_lines(
        "gitignore", (line for line in lines if line.strip() != "!" and line[-1] != "\\")
    )
