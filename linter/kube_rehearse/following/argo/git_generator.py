"""The git generator: parameters from a repository's folders, or from what its files hold."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from kube_rehearse.following.argo.parameters import flattened, mappings_in
from kube_rehearse.following.argo.paths import inside
from kube_rehearse.following.argo.templates import GenerationError, normalized
from kube_rehearse.following.paths import fixed_part
from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.model.values import Json, dig_maps, dig_text


def git_parameters(generator: Json, root: Path, *, nested: bool) -> Iterator[Json]:
    """`nested` gives the parameters in the form that Go templates take."""
    prefix = dig_text(generator, "pathParamPrefix")
    if entries := dig_maps(generator, "directories"):
        for folder in _selected(entries, root, _folders_matching):
            yield _path_parameters(folder, {}, prefix, nested)
    elif entries := dig_maps(generator, "files"):
        for file in _selected(entries, root, _files_matching):
            folder, name = posixpath.split(file)
            names = {"filename": name, "filenameNormalized": normalized(name)}
            if (data := read_bytes(str(root / file))) is None:
                raise GenerationError(f"{file} is too large to be read", "Narrow the generator's path.")
            for content in mappings_in(data, file):
                own = content if nested else flattened(content)
                yield {**own, **_path_parameters(folder or ".", names, prefix, nested)}
    else:
        raise GenerationError("its git generator has neither `directories` nor `files`")


def _selected(entries: list[Json], root: Path, matching: Callable[[Path, str], Iterable[str]]) -> list[str]:
    """An exclusion wins wherever it stands in the list."""
    included: set[str] = set()
    excluded: set[str] = set()
    for entry in entries:
        pattern = dig_text(entry, "path").replace("[^", "[!")
        (excluded if entry.get("exclude") is True else included).update(matching(root, pattern))
    return sorted(included - excluded)


def _folders_matching(root: Path, pattern: str) -> list[str]:
    """As Go's path.Match: `*` stays within one level. Hidden folders are passed over."""
    found = [""]
    for part in pattern.split("/"):
        found = [
            posixpath.join(folder, child.name)
            for folder in found
            for child in (root / folder).iterdir()
            if fnmatchcase(child.name, part) and not child.name.startswith(".") and _is_real_folder(child)
        ]
    # git holds no empty folder, though a work tree may.
    return [folder for folder in found if any(files for _, _, files in os.walk(root / folder))]


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _files_matching(root: Path, pattern: str) -> Iterator[str]:
    """As `git ls-files`: `*` crosses levels, and a folder's name stands for all below it."""
    pattern = posixpath.normpath(pattern)
    start = inside(root, root / fixed_part(pattern))
    if start and start.is_file():
        yield pattern
    for folder, children, names in os.walk(start) if start else ():
        children[:] = [name for name in children if name != ".git"]
        for path in (Path(folder, name) for name in names):
            name = path.relative_to(root).as_posix()
            if (
                (fixed_part(pattern) == pattern or fnmatchcase(name, pattern))
                and inside(root, path)
                and path.is_file()
            ):
                yield name


def _path_parameters(folder: str, more: dict[str, str], prefix: str, nested: bool) -> Json:
    name = posixpath.basename(folder)
    parts, segments = {"basename": name, "basenameNormalized": normalized(name), **more}, folder.split("/")
    if nested:
        described = {"path": {"path": folder, "segments": segments, **parts}}
        return {prefix: described} if prefix else described
    key = f"{prefix}.path" if prefix else "path"
    return {
        key: folder,
        **{f"{key}.{part}": value for part, value in parts.items()},
        **{f"{key}[{index}]": segment for index, segment in enumerate(segments)},
    }
