"""Reads a commit's files straight from git's store, so that no hook or checkout runs."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.model.errors import CannotRunError

FOLDER, LINK, SUBMODULE = b"40000", b"120000", b"160000"

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_IDS_PER_REQUEST = 50
"""Few enough to fit in any pipe, so that writing them never waits on our own reading."""
_PATHS_PER_COMMAND = 500
_FETCH_HISTORY = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class Node(NamedTuple):
    store: "Store"
    mode: bytes
    id: str


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}


def _git(folder: str, *arguments: str, as_hook: bool = False) -> subprocess.CompletedProcess[bytes]:
    command, environment = ["git", "-C", folder, *arguments], None if as_hook else _environment()
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    except OSError as error:
        needer = "pre-commit" if as_hook else "--base"
        raise CannotRunError(f"{needer} needs git, which cannot be run: {error.strerror}") from None


def answer(folder: str, *arguments: str, as_hook: bool = False) -> str | None:
    """None if git fails. A hook keeps its environment, which alone names the index of `git commit -a`."""
    done = _git(folder, *arguments, as_hook=as_hook)
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def is_ignored(path: str) -> bool:
    folder, name = os.path.split(os.path.abspath(path))
    return _git(folder, "-c", "core.fsmonitor=false", "check-ignore", "-q", "--", f"./{name}").returncode == 0


def convert_as_checked_out(top: str, copies: dict[Path, tuple[Path, str]]) -> None:
    """Line endings and filters make a work tree differ from git's blobs, though git sees no change.

    `copies` has, for each file of the work tree, the copy of its old blob and that blob's id.
    """
    for (file, (copy, old_id)), new_id in zip(copies.items(), _blob_ids(top, copies), strict=False):
        if new_id == old_id:
            shutil.copyfile(file, copy)
            continue
        new, old = file.read_bytes(), copy.read_bytes()
        if b"\r\n" in new and b"\r" not in old and _blob_id(new.replace(b"\r\n", b"\n"), old_id) == new_id:
            copy.write_bytes(old.replace(b"\n", b"\r\n"))


def _blob_id(data: bytes, like: str) -> str:
    import hashlib

    return hashlib.new(
        "sha1" if len(like) == 40 else "sha256", b"blob %d\0%s" % (len(data), data)
    ).hexdigest()


def _blob_ids(top: str, files: Iterable[os.PathLike[str]]) -> Iterator[str]:
    """What `git add` would store for each file, with its line endings and filters. Empty if git fails."""
    paths = [os.fspath(file) for file in files]
    for start in range(0, len(paths), _PATHS_PER_COMMAND):
        batch = paths[start : start + _PATHS_PER_COMMAND]
        yield from (answer(top, "hash-object", "--", *batch) or "").split() or [""] * len(batch)


def top_level(folder: str, ref: str) -> str:
    done = _git(folder, "rev-parse", "--show-toplevel")
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise CannotRunError(f"--base {ref} is not a path, and git cannot look it up in {folder}: {said}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def commit_named(folder: str, ref: str) -> str | None:
    if ref.startswith("-") or "\0" in ref:
        return None
    return answer(folder, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")


def base_commit(top: str, ref: str) -> str | None:
    """A branch stands for its merge base with HEAD. None before the first commit."""
    commit = commit_named(top, ref)
    if commit is None:
        if ref == "HEAD":
            return None
        advice = f"; this clone is shallow, so {_FETCH_HISTORY}" if _is_shallow(top) else ""
        if commit_named(top, f"origin/{ref}"):
            advice = f"; did you mean origin/{ref}?"
        raise CannotRunError(f"--base {ref} is neither a path nor a commit that git knows{advice}")
    if ref == "HEAD" or not _is_branch(top, ref):
        return commit
    if shared := answer(top, "merge-base", commit, "HEAD"):
        return shared
    advice = f"this clone is shallow, so {_FETCH_HISTORY}" if _is_shallow(top) else "name a commit instead"
    raise CannotRunError(f"--base {ref} shares no history with HEAD; {advice}")


def _is_branch(top: str, ref: str) -> bool:
    name = answer(top, "rev-parse", "--symbolic-full-name", ref) or ""
    return name.startswith(("refs/heads/", "refs/remotes/"))


def _is_shallow(top: str) -> bool:
    return answer(top, "rev-parse", "--is-shallow-repository") == "true"


class Store:
    """The objects of one repository, through one git process that ends with `cleanup`."""

    def __init__(self, top: str, cleanup: ExitStack) -> None:
        self.top = top
        self._folders: dict[str, dict[str, Node]] = {}
        pipe = subprocess.PIPE
        command = ["git", "-C", top, "cat-file", "--batch"]
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment()
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout

    def root_of(self, commit: str) -> Node:
        return Node(self, FOLDER, self.read_one(commit).split(maxsplit=2)[1].decode())

    def read_one(self, object_id: str) -> bytes:
        return next(self.read([object_id]))

    def read(self, ids: Sequence[str]) -> Iterator[bytes]:
        for start in range(0, len(ids), _IDS_PER_REQUEST):
            batch = ids[start : start + _IDS_PER_REQUEST]
            self._requests.write("".join(f"{one}\n" for one in batch).encode())
            self._requests.flush()
            for object_id in batch:
                header = self._replies.readline().split()
                if len(header) != 3:
                    raise CannotRunError(
                        f"{self.top} lacks the base's object {object_id}; run `git fetch` there"
                    )
                yield self._replies.read(int(header[2]) + 1)[:-1]

    def children(self, tree_id: str) -> dict[str, Node]:
        if tree_id not in self._folders:
            self._folders[tree_id] = dict(self._entries(self.read_one(tree_id), len(tree_id) // 2))
        return self._folders[tree_id]

    def _entries(self, tree: bytes, id_size: int) -> Iterator[tuple[str, Node]]:
        start = 0
        while (end := tree.find(b"\0", start)) >= 0:
            mode, _, raw_name = tree[start:end].partition(b" ")
            start = end + 1 + id_size
            name = os.fsdecode(raw_name)
            # git itself never writes these names, but it stores a tree that has them.
            if name not in ("", ".", "..") and os.path.basename(name) == name:
                yield name, Node(self, mode.lstrip(b"0"), tree[end + 1 : start].hex())
