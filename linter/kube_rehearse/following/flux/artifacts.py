"""Sources that are copied from others: by an ArtifactGenerator, or by a GitRepository's `include`."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from kube_rehearse.following.paths import from_top, lineage, literal_part
from kube_rehearse.manifests.charts.values import merged
from kube_rehearse.manifests.syntax.writing import yaml_document
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.remote.errors import UnavailableError

_CAPTURE = re.compile(r"\{(\w+)\}")


def generated_as(generator: Json, artifact_id: ObjectId) -> list[Json] | None:
    """The copies that make the artifact, with what its name says of a `pathPattern` filled in."""
    if id_of(generator).namespace != artifact_id.namespace:
        return None
    for artifact in dig_maps(generator, "spec", "artifacts"):
        parts = _CAPTURE.split(dig_text(artifact, "name"))
        found = re.fullmatch("(.+?)".join(map(re.escape, parts[::2])), artifact_id.name)
        if found:
            captures = dict(zip(parts[1::2], found.groups(), strict=True))
            return [
                {**copy, **{key: _filled(dig_text(copy, key), captures) for key in ("from", "to")}}
                for copy in dig_maps(artifact, "copy")
            ]
    return None


def _filled(path: str, captures: dict[str, str]) -> str:
    return _CAPTURE.sub(lambda capture: captures.get(capture[1], "*"), path)


@dataclass(eq=False)
class Assembly:
    folder: Path
    originals: dict[str, str] = field(default_factory=dict)
    """For each file, the one that it is a copy of."""
    copied_from: set[Path] = field(default_factory=set)

    def copy(self, root: Path, made_as: "Assembly | None", source: str, target: str) -> None:
        self.copied_from |= made_as.copied_from if made_as else {root / source}
        for file in _files_below(root, source):
            self._put(root / file, made_as, posixpath.join(target, posixpath.relpath(file, source)))

    def generate(self, root: Path, made_as: "Assembly | None", pattern: str, copy: Json) -> None:
        """As `cp` would, but a glob that does not end in `/**` keeps each match's whole path."""
        if dig_text(copy, "strategy") == "Extract":
            raise UnavailableError(
                "an ArtifactGenerator's Extract strategy is not replayed",
                "Rehearse the unpacked files with -f.",
            )
        pattern, to = from_top(pattern), dig_text(copy, "to").removeprefix("@artifact")
        fixed, target = literal_part(pattern), from_top(to)
        self.copied_from |= made_as.copied_from if made_as else {root / fixed}
        if fixed != pattern:
            dropped = fixed if pattern == f"{fixed}/**" else "."
        elif (root / pattern).is_file() and not (to.endswith("/") or (self.folder / target).is_dir()):
            dropped = pattern
        else:
            dropped = posixpath.dirname(pattern) or "."
        excluded = [str(one) for one in dig_list(copy, "exclude")]
        for file in _files_below(root, fixed):
            if _is_selected(file, pattern) and not any(_excludes(one, file, fixed) for one in excluded):
                name = posixpath.join(target, posixpath.relpath(file, dropped))
                self._put(root / file, made_as, name, merge=dig_text(copy, "strategy") == "Merge")

    def _put(self, file: Path, made_as: "Assembly | None", name: str, *, merge: bool = False) -> None:
        target = self.folder / from_top(name)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if merge and target.is_file():
                low, high = (
                    dig_map(parse_documents(one.read_bytes(), str(file)), 0) for one in (target, file)
                )
                target.write_text(yaml_document(merged(low, high)), encoding="utf-8")
            else:
                shutil.copyfile(file, target)
                self.originals[str(target)] = made_as.originals.get(str(file), "") if made_as else str(file)
        except OSError as error:
            cause = f"{name} cannot be copied into an artifact: {error.strerror}"
            raise UnavailableError(cause, "Give each copy a path of its own.") from None


def _files_below(root: Path, path: str) -> Iterator[str]:
    """A link may not lead out of its source."""
    top = root.resolve()
    found = [root / path] if (root / path).is_file() else []
    for folder, folders, files in os.walk(root / path):
        folders[:] = sorted(name for name in folders if name != ".git")
        found += (Path(folder, name) for name in sorted(files))
    inside = (file for file in found if file.is_file() and file.resolve().is_relative_to(top))
    return (file.relative_to(root).as_posix() for file in inside)


def _is_selected(file: str, pattern: str) -> bool:
    """As Go's `fs.Glob` has it, where `**` is no more than `*`. A folder that matches is taken whole."""
    parts, wanted = file.split("/"), pattern.split("/")
    return pattern == "." or (len(parts) >= len(wanted) and all(map(fnmatchcase, parts, wanted)))


def _excludes(pattern: str, file: str, fixed: str) -> bool:
    names = [name for path in (file, posixpath.relpath(file, fixed)) for name in lineage(path) if name != "."]
    names += file.split("/") if "/" not in pattern else []
    return any(fnmatchcase(name, one) for name in names for one in (pattern, pattern.removeprefix("**/")))
