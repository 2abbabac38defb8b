"""A repository's files on disk: those of the work tree, and a copy of those of the base."""

import filecmp
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kube_rehearse.cluster import git
from kube_rehearse.cluster.old_tree import OldTree
from kube_rehearse.following.paths import PathSet
from kube_rehearse.manifests.files import read_once
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.model.errors import CannotRunError

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_NEVER_ENTERED = ("node_modules", "__pycache__", "site-packages")

Clue = Callable[[str], object]
"""Says whether a text may hold what is looked for. It spares building what cannot."""


@dataclass(eq=False)
class Tree:
    top: Path
    files: list[str]
    same_as: "Tree | None" = None
    """Has the same files but for the `changed` ones, so that they are read once."""
    changed: PathSet = PathSet()  # noqa: RUF009 (it is never altered)
    copy: OldTree | None = None
    """Where the files come from git, and are on disk only once they have been asked for."""
    _files_with: dict[Clue, PathSet] = field(default_factory=dict)

    @cached_property
    def texts(self) -> dict[str, str]:
        """Of each file that may hold manifests."""
        known = self.same_as.texts if self.same_as else {}
        return {
            path: known[path] if path in known and path not in self.changed.paths else self.text_of(path)
            for path in self.files
            if path.endswith(MANIFEST_SUFFIXES)
        }

    @cached_property
    def path_set(self) -> PathSet:
        return PathSet(self.files)

    def provide(self, paths: Iterable[str]) -> bool:
        """Puts these files and folders on disk. Says whether any was not there yet."""
        if self.copy is None:
            return False
        is_more = self.copy.copy([Path(path) for path in paths], everything=True)
        self.copy.make_links()
        return is_more

    def text_of(self, path: str) -> str:
        """Empty for a file that is too large or cannot be read, and for a pipe, which might never end."""
        if self.same_as and path not in self.changed.paths:
            return self.same_as.text_of(path)
        with suppress(CannotRunError):
            if os.path.isfile(file := f"{self.top}/{path}"):
                return decode(read_once(file) or b"")
        return ""

    def files_with(self, clue: Clue) -> PathSet:
        if clue not in self._files_with:
            self._files_with[clue] = PathSet(path for path, text in self.texts.items() if clue(text))
        return self._files_with[clue]

    @cached_property
    def added_or_deleted(self) -> PathSet:
        """Of a base: the changed paths that are not a plain file at both revisions."""
        tops = (self.top, self.same_as.top) if self.same_as else ()
        return PathSet(
            path for path in self.changed.paths if not all(os.path.isfile(top / path) for top in tops)
        )

    def holds(self, file: str) -> bool:
        """Whether a location's file is one of the tree's."""
        return not self.path_set.paths.isdisjoint(self.within([file])) and os.path.isfile(file)

    def within(self, paths: Iterable[str | Path]) -> frozenset[str]:
        """Those of these paths that lie in the tree, from its top."""
        top = self._absolute_top
        absolute = (os.path.abspath(path) + os.sep for path in paths)
        return frozenset(path[len(top) : -1] or "." for path in absolute if path.startswith(top))

    @cached_property
    def _absolute_top(self) -> str:
        return os.path.join(os.path.abspath(self.top), "")


def work_tree(untracked: bool = True) -> Tree:
    """The repository around the working directory, without what git ignores."""
    top = os.path.relpath(ask_git(".", "rev-parse", "--show-toplevel") or ".")
    others = ("--others", "--exclude-standard") if untracked else ()
    listed = _listed(top, "ls-files", "--cached", *others)
    return Tree(Path(top), sorted(set(listed or _walk(top))))


def base_tree(work: Tree, base: str, cleanup: ExitStack) -> Tree:
    """`base` is a git revision, or a folder that holds an older copy of the repository."""
    if os.path.isdir(base):
        files = sorted(_walk(base))
        _, differing, lacking = filecmp.cmpfiles(work.top, base, {*files, *work.files}, shallow=False)
        return Tree(Path(base), files, work, _with_aliases(work, {*differing, *lacking}))
    top = git.top_level(str(work.top), base)
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rehearse-base-"))).resolve()
    commit = git.base_commit(top, base)
    if commit is None:
        return Tree(folder, [], work, PathSet(work.files))
    files = _listed(top, "ls-tree", "-r", "--name-only", commit)
    differing = _listed(top, "diff", "--name-only", "--no-renames", "--ignore-submodules=dirty", commit, "--")
    changed = _with_aliases(work, {*differing, *set(work.files).difference(files)})
    tree = Tree(folder, files, work, changed, OldTree(top, commit, folder, cleanup))
    tree.provide(changed.paths)
    return tree


def ask_git(folder: str, *arguments: str) -> str:
    """Empty without git, or outside a repository."""
    with suppress(CannotRunError):
        return git.answer(folder, "-c", "core.fsmonitor=false", *arguments) or ""
    return ""


def _listed(top: str, command: str, *arguments: str) -> list[str]:
    return ask_git(top, command, "-z", *arguments).split("\0")[:-1]


def _with_aliases(work: Tree, changed: set[str]) -> PathSet:
    """A changed file is also read by way of each link to it, or to a folder above it."""
    real = PathSet(changed)
    links = (path for path in work.files if os.path.islink(f"{work.top}/{path}"))
    aliases = {link for link in links if real.meets(work.within([os.path.realpath(work.top / link)]))}
    return PathSet(changed | aliases)


def _walk(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NEVER_ENTERED]
        yield from (Path(folder, name).relative_to(top).as_posix() for name in files)
