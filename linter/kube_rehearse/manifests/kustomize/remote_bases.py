"""A kustomization's remote resources, taken from the store in place of the network."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs

from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import Store

_ADDRESS = re.compile(
    r"(?:git::)?(?P<host>[a-z][a-z0-9+.-]*://[^/]+/|[\w.-]+@[\w.-]+[:/]|github\.com[:/])(?P<path>[^?]*)\??(?P<query>.*)",
    re.IGNORECASE,
)
# Where the repository's name ends, in the order in which kustomize looks. The last takes an owner and a name.
_ENDS = tuple(map(re.compile, (r".*?_git/[^/]+", r".*?(?=//)", r".*?\.git(?=/|$)", r"[^/]+/[^/]+")))
_SIGN_OF_GIT = re.compile(
    r"^git::|[?&](?:ref|version)=|[^:]//|\.git\b|/_git/|^https?://(?:github|gitlab)\.com/"
)
_MANIFEST_FILE = re.compile(r"\.(?:ya?ml|json)(?:\?|$)")


class GitBase(NamedTuple):
    url: str
    ref: str
    path: str


def git_base(target: str) -> GitBase | None:
    """None for the address of a plain file."""
    is_web = target.lower().startswith(("http:", "https:"))
    address = _ADDRESS.fullmatch(target)
    if not address or (is_web and (_MANIFEST_FILE.search(target) or not _SIGN_OF_GIT.search(target))):
        return None
    host, path, query = address["host"], address["path"], parse_qs(address["query"])
    name = next((found[0] for end in _ENDS if (found := end.match(path))), path)
    host = "https://github.com/" if host.lower().startswith("github.com") else host
    return GitBase(
        host + name, (query.get("ref") or query.get("version") or [""])[0], path[len(name) :].strip("/")
    )


def fetch_base(base: GitBase, store: Store) -> tuple[str, str]:
    """The top of the repository's files, and the base's folder."""
    top = os.path.realpath(store.git(base.url, base.ref))
    folder = os.path.realpath(os.path.join(top, base.path))
    if not Path(folder).is_relative_to(top) or not os.path.isdir(folder):
        raise UnavailableError(f"the remote base has no folder {base.path}", "Correct its address.")
    return top, folder
