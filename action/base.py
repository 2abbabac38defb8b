"""Finds the commit that a change starts from, and fetches it if the checkout lacks it."""

import base64
import os
import re
import subprocess
from typing import Any

from runner import annotate

from kube_rehearse.model.values import dig_text

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ANCESTOR_OF_HEAD = re.compile(r"HEAD([~^][0-9]*)+")


def base_for(named: str, event: Any, clone: "Clone") -> str:
    """What to give as --default-base. If it cannot be had, only the targets that need it fail."""
    if named.strip("0"):  # a push that makes a branch has zeros for `before`
        return _named(named, clone)
    if pull_base := dig_text(event, "pull_request", "base", "sha"):
        parents = clone.parents_of_head()
        if parents[1:] == [dig_text(event, "pull_request", "head", "sha")]:
            # GitHub's trial merge. The event's own base can be older than the tip that was merged into.
            return clone.commit(parents[0])
        return clone.fork_point(pull_base, pull_base)
    if queued_on := dig_text(event, "merge_group", "base_sha"):
        return clone.commit(queued_on)
    default_branch = dig_text(event, "repository", "default_branch")
    if default_branch and os.environ.get("GITHUB_REF") != f"refs/heads/{default_branch}":
        return _named(default_branch, clone)
    before = dig_text(event, "before")
    return clone.commit(before) if before.strip("0") else "HEAD"


def _named(name: str, clone: "Clone") -> str:
    if _COMMIT_ID.fullmatch(name):
        return clone.commit(name)
    short = re.sub(r"^(refs/heads/|refs/tags/|(refs/remotes/)?origin/)", "", name)
    if _ANCESTOR_OF_HEAD.fullmatch(name):
        return clone.ancestor(name)
    if name == "HEAD" or clone.git("check-ref-format", f"refs/heads/{short}") is None:
        return name  # such as a folder
    branch, tag = f"refs/remotes/origin/{short}", f"refs/tags/{short}"
    if clone.has(name) and not clone.has(branch):
        return name
    source = f"+refs/heads/{short}:{branch}"
    if clone.has(branch) or clone.fetch(source, whole=True):
        return clone.fork_point(branch, source)
    return tag if clone.fetch(f"+{tag}:{tag}") else clone.missing(name)


class Clone:
    """The repository in the working directory."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._complaint = ""

    def commit(self, commit_id: str) -> str:
        found = _COMMIT_ID.fullmatch(commit_id) and (self.has(commit_id) or self.fetch(commit_id))
        return commit_id if found else self.missing(commit_id)

    def ancestor(self, name: str) -> str:
        found = self.has(name) or self.fetch(self.git("rev-parse", "HEAD") or "HEAD", whole=True)
        return name if found else self.missing(name)

    def fork_point(self, tip: str, source: str) -> str:
        """Part of a history can show the wrong merge base, so all of it is fetched."""
        if (self._is_shallow() or not self.has(tip)) and not self.fetch(source, whole=True):
            self.missing(tip)
        shared = self.git("merge-base", "--end-of-options", tip, "HEAD")
        return shared or tip

    def parents_of_head(self) -> list[str]:
        """From the commit itself, as a shallow clone hides them from `git log`."""
        header = (self.git("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
        return re.findall(r"(?m)^parent (\w+)$", header)

    def has(self, revision: str) -> bool:
        return bool(
            self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        )

    def fetch(self, source: str, *, whole: bool = False) -> bool:
        """A full clone is never made shallow."""
        depth = ["--unshallow" if whole else "--depth=1"] if self._is_shallow() else []
        flags = ["--quiet", "--no-tags", "--no-recurse-submodules", *depth]
        return self.git("fetch", *flags, "--", "origin", source, settings=self._credentials()) is not None

    def missing(self, name: str) -> str:
        annotate("warning", f"Could not fetch the base {name} from origin.\n{self._complaint}")
        return name

    def git(self, *arguments: str, settings: dict[str, str] | None = None) -> str | None:
        environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **(settings or {})}
        try:
            done = subprocess.run(
                ["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=environment
            )
        except OSError as error:
            self._complaint = f"git cannot be run: {error.strerror}"
            return None
        self._complaint = done.stderr.decode(errors="replace")
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def _is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository") == "true"

    def _credentials(self) -> dict[str, str]:
        """The job's token, for GitHub alone, unless the checkout kept its own. It is written nowhere."""
        server = os.environ.get("GITHUB_SERVER_URL", "")
        if not (self._token and server) or self.git("config", "--get-urlmatch", "http.extraheader", server):
            return {}
        basic = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
        index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        return {
            "GIT_CONFIG_COUNT": str(index + 1),
            f"GIT_CONFIG_KEY_{index}": f"http.{server}/.extraheader",
            f"GIT_CONFIG_VALUE_{index}": f"Authorization: basic {basic}",
        }
