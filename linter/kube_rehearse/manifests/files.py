"""From `-f` arguments to files, in kubectl's order."""

import glob
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from io import FileIO
from typing import NamedTuple

from kube_rehearse.files import repository_of
from kube_rehearse.manifests.dialects import Dialect
from kube_rehearse.manifests.syntax.errors import MAX_FILE_BYTES
from kube_rehearse.model.errors import CannotRunError

STDIN = "-"
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")

_URL = re.compile(r"https?://")
_DESCRIPTOR_PATHS = ("/dev/stdin", "/dev/fd/", "/proc/self/fd/")

# A pipe gives its bytes once, but every render and every target needs them.
_piped: dict[object, bytes | None] = {}
_piped_lock = threading.Lock()


class Entry(NamedTuple):
    path: str
    scanned: bool = False
    """Found in a folder, not named by the user."""
    is_kustomization: bool = False
    """A folder to be built."""
    is_regular_file: bool = False


def entries_of(argument: str, dialect: Dialect, *, recursive: bool, missing_ok: bool) -> Iterator[Entry]:
    if _URL.match(argument):
        raise CannotRunError(
            "-f takes no URL, as nothing is fetched: download the file, or pipe it to `-f -`"
        )
    paths = [argument] if argument == STDIN else matches_of(argument)
    if not paths and not missing_ok:
        raise CannotRunError(f"the path {argument} does not exist")
    for path in paths:
        if path != STDIN and os.path.isdir(path):
            yield from _scan(os.path.normpath(path), dialect, recursive or dialect.builds_folders)
        else:
            yield Entry(path, is_regular_file=path != STDIN and os.path.isfile(path))


def matches_of(pattern: str) -> list[str]:
    """The path itself if it exists, or else what it matches as a glob."""
    if os.path.exists(pattern):
        return [pattern]
    if "\0" in pattern:
        return []
    matches = glob.glob(pattern.replace("[^", "[!"), include_hidden=True)
    return sorted(filter(os.path.exists, matches), key=lambda path: os.fsencode(path).split(b"/"))


def kustomization_in(folder: str) -> str | None:
    paths = (os.path.normpath(os.path.join(folder, name)) for name in KUSTOMIZATION_NAMES)
    return next(filter(os.path.isfile, paths), None)


def is_pipe(path: str) -> bool:
    """Whether the path can be read only once, or only by this process, so that a child needs a copy."""
    if path == STDIN or path.startswith(_DESCRIPTOR_PATHS):
        return True
    return not os.path.isfile(path) and os.path.exists(path) and not os.path.isdir(path)


def read_bytes(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """None if there is more than the limit allows. Every caller gets the same bytes from a pipe."""
    if not is_pipe(path):
        return read_once(path, limit)
    if path == STDIN and sys.stdin is None:
        raise CannotRunError("standard input is closed")
    pipe = sys.stdin if path == STDIN else os.path.realpath(path)
    with _piped_lock:
        if pipe not in _piped:
            _piped[pipe] = read_once(path, limit)
        return _piped[pipe]


def read_once(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """For a path that is known to be no pipe, this saves asking."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else FileIO(path) as file:
            # One read of the whole limit would allocate it for every file, at five times the cost.
            chunks = []
            room = limit
            while room >= 0 and (chunk := file.read(2**16)):
                chunks.append(chunk)
                room -= len(chunk)
    except OSError as error:
        raise CannotRunError(f"cannot read {path}: {error.strerror}") from None
    return b"".join(chunks) if room >= 0 else None


def _scan(folder: str, dialect: Dialect, recursive: bool) -> Iterator[Entry]:
    """Depth first and sorted by name. Links to folders are not followed, so there are no loops."""
    artifact = None
    if dialect.has_source_ignore:
        from kube_rehearse.manifests.gitops.flux.artifact import Artifact

        artifact = Artifact(repository_of(folder))
    waiting = [(folder, True, False)]
    while waiting:
        path, is_folder, is_regular = waiting.pop()
        builds = is_folder and (dialect.builds_folders or (dialect.builds_top and path == folder))
        file = kustomization_in(path) if builds else None if is_folder else path
        if file is None:
            for child in reversed(_children(path)):
                is_folder = child.is_dir(follow_symlinks=False)
                if recursive if is_folder else child.name.endswith(dialect.extensions):
                    is_regular = os.path.isfile(child) if child.is_symlink() else child.is_file()
                    waiting.append((child.name if path == "." else child.path, is_folder, is_regular))
        elif not (artifact and artifact.why_left_out(_in_real_folder(file))):
            yield Entry(path, not is_folder, is_folder, is_regular)


def _in_real_folder(file: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))


def _children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as children:
            return sorted(children, key=lambda child: child.name)
    except OSError as error:
        raise CannotRunError(f"cannot list {folder}: {error.strerror}") from None
