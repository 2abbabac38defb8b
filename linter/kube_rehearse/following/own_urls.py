"""Which of the URLs in a repository mean the repository itself."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from kube_rehearse.following.declarations import SourcePath
from kube_rehearse.following.paths import PathSet
from kube_rehearse.following.trees import Tree, ask_git


@cache
def address_of(url: str) -> str:
    """`owner/name`, which is the same over SSH and HTTPS. Azure DevOps puts `_git` between the two."""
    parts = re.split("[/:]+", url.lower().rstrip("/").removesuffix(".git"))
    return "/".join([part for part in parts if part != "_git"][-2:])


def is_among(url: str, addresses: set[str]) -> bool:
    address = address_of(url)
    return address in addresses or f"*/{address.rpartition('/')[2]}" in addresses


def own_addresses(tree: Tree, uses: Iterable[SourcePath]) -> set[str]:
    """Those of git's remotes. A fork's or a mirror's are named by no source, and then the paths decide."""
    remotes = {address_of(url) for url in ask_git(str(tree.top), "remote", "-v").split()[1::3]}
    paths = defaultdict(set)
    for use in uses:
        if use.url:
            paths[address_of(use.url)].add(use.path)
    names = {address.rpartition("/")[2] for address in remotes}
    is_named = not remotes.isdisjoint(paths)
    # Where no file spells a remote out, a rendered source may still name a mirror of it.
    mirrors = set() if is_named else {f"*/{name}" for name in names}
    namesakes = {address for address in paths if address.rpartition("/")[2] in names}
    return (
        remotes
        | mirrors
        | {
            address
            for address, its in paths.items()
            # Upstream's URL often stays in part of a fork, and a URL may be a variable.
            if not namesakes or address in namesakes or re.search(r"\{\{|\$\{", address)
            if _mostly_here(tree.path_set, its - {"."}) or (its == {"."} and len(paths) == 1)
        }
    )


def _mostly_here(files: PathSet, paths: set[str]) -> bool:
    here = sum(files.meets([path]) for path in paths)
    return here > 0 and 2 * here >= len(paths)
