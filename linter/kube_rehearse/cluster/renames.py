"""Where a file or a folder was before a change moved it. Taking it for new would hide every refusal."""

from collections import Counter
from pathlib import Path

from kube_rehearse.cluster import git


def former_paths(top: str, commit: str, paths: list[Path]) -> dict[Path, Path]:
    """For those of the paths, from the top, that git sees as renamed since the commit."""
    listing = ("diff", "-z", "--name-status", "--find-renames", "--diff-filter=R", "--ignore-submodules")
    fields = (git.answer(top, "-c", "core.fsmonitor=false", *listing, commit, "--") or "").split("\0")
    renames = [(Path(old), Path(new)) for old, new in zip(fields[1::3], fields[2::3], strict=True)]
    found = {}
    for path in paths:
        # A folder that is still there has only given some files away, perhaps to another cluster's.
        votes = Counter(filter(None, (_former(path, old, new) for old, new in renames)))
        if gone := [former for former, _ in votes.most_common() if not Path(top, former).exists()]:
            found[path] = gone[0]
    return found


def _former(path: Path, old: Path, new: Path) -> Path | None:
    """What one renamed file says of the path, if it is that file or has kept its place within it."""
    if not new.is_relative_to(path):
        return None
    inside = new.relative_to(path).parts
    kept = len(old.parts) - len(inside)
    return Path(*old.parts[:kept]) if kept > 0 and old.parts[kept:] == inside else None
