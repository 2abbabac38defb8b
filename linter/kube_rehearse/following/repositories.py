"""The folder that a source's URL and revision stand for."""

import re
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from kube_rehearse.cluster import git
from kube_rehearse.cluster.old_tree import OldTree
from kube_rehearse.following.own_urls import is_among
from kube_rehearse.following.paths import literal_part
from kube_rehearse.following.trees import Tree, ask_git
from kube_rehearse.remote.store import Store
from kube_rehearse.remote.versions import best_match

OWN_URL = "this-repository"
_USUAL_BRANCHES = ("", "HEAD", "main", "master")
_COMMIT_OR_VERSION = re.compile(r"[0-9a-f]{7,64}|refs/tags/.+|v?\d+\.\d+\.\d+\S*")
_RANGE = re.compile(r"[*<>^~]|\.[xX]\b")


@dataclass(eq=False)
class Repositories:
    tree: Tree
    """This repository, at the revision that is followed."""
    work_tree: Tree
    own: set[str]
    """The addresses that mean this repository."""
    store: Store
    cleanup: ExitStack
    pushed: str = ""
    """The folder that this repository's OCI artifact is made of, if it has one."""
    branches: set[str] = field(default_factory=set)
    """Those from which some application takes a folder that is here."""

    def holds_other_files(self, branch: str, path: str) -> bool:
        """Whether a branch of this repository is unlike the work tree, as one of rendered manifests is."""
        is_like = branch.removeprefix("refs/heads/") in (*_USUAL_BRANCHES, *self.branches)
        return not (is_like or self.work_tree.path_set.meets([literal_part(path)]))

    def is_pushed_to(self, url: str) -> bool:
        """Whether the artifact is named after this repository, and its paths are found here."""
        names = {address.rpartition("/")[2] for address in self.own}
        return bool(self.pushed) and url.lower().rpartition("/")[2] in names

    def is_own(self, url: str) -> bool:
        return url == OWN_URL or is_among(url, self.own)

    def folder_of(self, url: str, revision: str, path: str = "", /) -> Path:
        """A branch of this repository that may hold the path is taken to be the one that is merged into."""
        semver = revision if _RANGE.search(revision) else ""
        if not self.is_own(url):
            return self.store.git(url, "" if semver or revision == "HEAD" else revision, semver=semver)
        if not (semver or _COMMIT_OR_VERSION.fullmatch(revision) or revision in self._tags()):
            return self.store.git(url, revision) if self.holds_other_files(revision, path) else self.tree.top
        return self.pinned(url, revision, is_range=bool(semver))

    def pinned(self, url: str, revision: str, *, is_range: bool = False) -> Path:
        """A tag or a commit, which no change to a branch moves."""
        name = (best_match(revision, self._tags()) or "") if is_range else revision
        top = str(self.work_tree.top)
        if self.is_own(url) and name and (commit := git.commit_named(top, name)):
            return self.store.once((top, commit), lambda: self._checked_out(top, commit))
        return self.store.git(url, "" if is_range else revision, semver=revision if is_range else "")

    def new_folder(self) -> Path:
        """It lasts until the end of the run."""
        return Path(
            self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rehearse-source-"))
        ).resolve()

    def _checked_out(self, top: str, commit: str) -> Path:
        folder = self.new_folder()
        Tree(folder, [], copy=OldTree(top, commit, folder, self.cleanup)).provide(["."])
        return folder

    def _tags(self) -> frozenset[str]:
        top = str(self.work_tree.top)
        return self.store.once((top, "tags"), lambda: frozenset(ask_git(top, "tag").split()))
