"""Which files have changed, as git and pre-commit tell it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.cluster import git
from kube_rehearse.model.errors import CannotRunError

_SHORT_ID = 12


@dataclass(frozen=True, slots=True)
class Commit:
    """Its paths are absolute."""

    base: str
    changed: frozenset[Path] | None
    """None when everything is to be checked."""
    untracked: frozenset[Path]


def current_commit() -> Commit:
    top = _answer(Path(), "rev-parse", "--show-toplevel")
    if top is None:
        raise CannotRunError("pre-commit runs in a git work tree; elsewhere, use `kubectl rehearse check`")
    root = Path(top).resolve()
    untracked = _paths(root, "ls-files", "--others", "--exclude-standard", "-z") or frozenset()
    if start := os.environ.get("PRE_COMMIT_FROM_REF"):
        base = _fork_point(root, start)
        return Commit(base, _changed_since(root, base), untracked)
    # git sets this for the hooks of a commit. pre-commit gives no sign of --all-files or --files.
    committing = "GIT_INDEX_FILE" in os.environ
    return Commit("HEAD", _changed_since(root, "HEAD") if committing else None, untracked)


class FilesSince(NamedTuple):
    changed: frozenset[Path]
    """With the new files that git does not track yet."""
    tracked: frozenset[Path]


def files_since(base: str) -> FilesSince | None:
    """None for a base that is no git revision."""
    if Path(base).exists():
        return None
    top = git.top_level(".", base)
    root, commit = Path(top).resolve(), git.base_commit(top, base)
    changed = _changed_since(root, commit) if commit else None
    if changed is None:
        return None
    untracked = _paths(root, "ls-files", "--others", "--exclude-standard", "-z") or frozenset()
    return FilesSince(changed | untracked, _paths(root, "ls-files", "-z") or frozenset())


def leave_hook_environment() -> None:
    """With these set, the git that kustomize runs for a remote base would write to the commit's own index."""
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        os.environ.pop(name, None)


def _fork_point(root: Path, start: str) -> str:
    """Hooks read the work tree whatever --to-ref says, so the range ends at HEAD."""
    commit = _commit_named(root, start)
    if commit is None:
        raise CannotRunError(f"--from-ref {start} is no commit that git knows; fetch it first")
    shared = _answer(root, "merge-base", commit, "HEAD") or commit
    return _answer(root, "rev-parse", f"--short={_SHORT_ID}", shared) or shared


def _commit_named(root: Path, ref: str) -> str | None:
    return _answer(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def _changed_since(root: Path, base: str) -> frozenset[Path] | None:
    if _commit_named(root, base) is None:  # the first commit
        return _paths(root, "ls-files", "-z")
    return _paths(root, "diff", "--name-only", "--no-renames", "--ignore-submodules=dirty", "-z", base, "--")


def _paths(root: Path, *arguments: str) -> frozenset[Path] | None:
    listed = _answer(root, *arguments)
    return None if listed is None else frozenset(root / name for name in listed.split("\0") if name)


def _answer(folder: Path, *arguments: str) -> str | None:
    return git.answer(str(folder), *arguments, as_hook=True)
