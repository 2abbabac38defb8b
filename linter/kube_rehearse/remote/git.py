"""Downloads one revision of a git repository with the user's git. No hook, filter or submodule runs."""

import re
import subprocess
from pathlib import Path

from kube_rehearse.remote import downloads
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.programs import environment_with, run
from kube_rehearse.remote.urls import require_scheme
from kube_rehearse.remote.versions import best_match, is_range

MOST_FILES = 200_000
MOST_BYTES = 2 << 30

COMMIT = re.compile(r"[0-9a-f]{40}")
_SHORT_COMMIT = re.compile(r"[0-9a-f]{7,39}")
# `file` is for a mirror that the user's own `insteadOf` names: `require_scheme` refuses it in a repository.
_SETTINGS = {"GIT_ALLOW_PROTOCOL": "https:ssh:file", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_CONFIG = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "gc.auto=0")
_AS_COMMITTED = "* -text -filter -ident -working-tree-encoding\n"


def download_revision(url: str, ref: str, semver: str, what: str) -> Path:
    require_scheme(url, "https", "ssh")
    with downloads.draft_folder() as draft:
        store, files = draft / "git", draft / "files"
        git = ("git", *_CONFIG, f"--git-dir={store}")

        def ask(*arguments: str) -> str:
            return run([*git, *arguments], what, _SETTINGS).stdout

        ask("init", "--quiet", "--bare", "--template=")
        name, commit = (
            (ref, ref) if COMMIT.fullmatch(ref) else _choose(ask("ls-remote", "--", url), ref, semver)
        )
        if found := commit and downloads.stored(f"git-{commit}"):
            return found
        fetch = ("fetch", "--quiet", "--no-recurse-submodules")
        if name:
            ask(*fetch, "--depth=1", "--no-tags", "--", url, name)
        elif _SHORT_COMMIT.fullmatch(ref):
            ask(*fetch, "--tags", "--", url, "+refs/heads/*:refs/heads/*")
        else:
            raise UnavailableError(f"{what} does not exist", "Check the branch, tag or range.")
        commit = ask("rev-parse", "--verify", f"{'FETCH_HEAD' if name else ref}^{{commit}}").strip()
        _refuse_if_huge([*git, "ls-tree", "-r", "-t", "-l", commit], what)
        (store / "info").mkdir(exist_ok=True)
        (store / "info/attributes").write_text(_AS_COMMITTED)
        files.mkdir()
        ask(f"--work-tree={files}", "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        downloads.remove_links_that_leave(files)
        return downloads.keep(files, f"git-{commit}")


def _choose(listing: str, ref: str, semver: str) -> tuple[str, str]:
    """A ref's full name and its commit. Both are empty if there is none."""
    commits = {}
    for commit, _, name in (line.partition("\t") for line in listing.splitlines()):
        commits[name.removesuffix("^{}")] = commit  # An annotated tag's commit comes after the tag itself.
    names = [] if semver else [ref or "HEAD", f"refs/tags/{ref}", f"refs/heads/{ref}"]
    tags = (name.removeprefix("refs/tags/") for name in commits if name.startswith("refs/tags/"))
    if is_range(semver or ref) and (tag := best_match(semver or ref, tags)):
        names.append(f"refs/tags/{tag}")
    return next(((name, commits[name]) for name in names if name in commits), ("", ""))


def _refuse_if_huge(command: list[str], what: str) -> None:
    """A few kilobytes of nested trees can stand for billions of files."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment_with(_SETTINGS)) as listing:
        size = 0
        for count, line in enumerate(listing.stdout or (), 1):
            stated = line.split(maxsplit=4)[3]
            size += int(stated) if stated.isdigit() else 0
            if count > MOST_FILES or size > MOST_BYTES:
                listing.kill()
                cause = f"{what} holds over {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB"
                raise UnavailableError(cause, "Rehearse that repository from its own checkout.")
