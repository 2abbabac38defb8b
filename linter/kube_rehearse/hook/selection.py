"""Chooses the targets that a change can affect. In doubt, a target runs."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from pathlib import Path

from kube_rehearse.engine.job import Job
from kube_rehearse.hook.commit import files_since
from kube_rehearse.hook.reach import Reach, Reader
from kube_rehearse.manifests.files import STDIN
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import Target

# No suffix: a file named Kustomization, or a submodule.
_MANIFEST_SUFFIXES = ("", ".yaml", ".yml", ".json", ".jsonnet")


class Selection:
    def __init__(self) -> None:
        self._reach = cache(partial(_reach_of, Reader()))

    def affected(self, job: Job, changed: Collection[Path], shared: Iterable[str]) -> Job:
        """The part of the job that these changes bear on. `shared` paths bear on all of it."""
        if bears_on_all(changed, shared):
            return job
        changes = _Changes(changed)
        return _part_of(job, lambda target: self._reads(target, changes))

    def changed_since_their_bases(self, job: Job, shared: Collection[str]) -> Job:
        """Without those targets that have `only_changed`, and are the same at their git base."""

        @cache
        def changes_since(base: str) -> tuple[_Changes, _Changes] | None:
            files = files_since(base)
            if files is None or bears_on_all(files.changed, shared):
                return None
            return _Changes(files.changed), _Changes(files.tracked)

        def must_run(target: Target) -> bool:
            base, given = target.state.base or job.default_base, target.input
            if not (target.state.only_changed and base and (found := changes_since(base))):
                return True
            changed, tracked = found
            # git cannot tell whether an input has changed if it ignores it, as it does a rendered one.
            sources = filter(None, (*given.files, given.kustomize, given.chart))
            return not all(map(tracked.touch, sources)) or self._reads(target, changed)

        return _part_of(job, must_run)

    def without(self, target: Target, untracked: Collection[Path]) -> Target:
        """The target, passing over those of the untracked files that it only comes across."""
        reach = self._reach(target) if untracked else None
        if reach is None:
            return target
        names = {path.name for path in untracked}
        candidates = (path for path in reach.found if Path(path).name in names)
        passed_over = frozenset(path for path in candidates if _itself(path) in untracked)
        return target._replace(input=target.input._replace(untracked=passed_over))

    def relied_on(self, job: Job, untracked: Collection[Path]) -> list[Path]:
        """The untracked files that a kustomization, a chart or a target itself names."""
        reaches = filter(None, map(self._reach, job.targets)) if untracked else ()
        named = {spelling for reach in reaches for path in reach.named for spelling in _spellings(path)}
        return sorted(path for path in untracked if not named.isdisjoint((path, *path.parents)))

    def _reads(self, target: Target, changes: "_Changes") -> bool:
        reach = self._reach(target)
        if reach is None or STDIN in target.input.files:
            return True
        # What was found lies in a searched folder, unless a link leads out of it.
        folders = reach.searched.union(map(os.path.dirname, reach.found))
        links = filter(os.path.islink, reach.found)
        state = filter(None, (target.state.snapshot, target.state.base))
        return any(map(changes.touch_manifests, folders)) or any(
            map(changes.touch, (*reach.named, *links, *state))
        )


def bears_on_all(changed: Collection[Path], shared: Iterable[str]) -> bool:
    """A link that now leads elsewhere may lie on the way to any file."""
    return any(map(_Changes(changed).touch, shared)) or any(path.is_symlink() for path in changed)


def _part_of(job: Job, must_run: Callable[[Target], bool]) -> Job:
    """With the targets that come after those, and, unreported, the ones that they come after."""
    hit: set[str | None] = set()
    for target in job.targets:
        if hit.intersection(target.after) or must_run(target):
            hit.add(target.name)
    reported = hit - job.unreported
    needed = set(reported)
    for target in reversed(job.targets):
        needed.update(target.after if target.name in needed else ())
    targets = [target for target in job.targets if target.name in needed]
    return job._replace(targets=targets, unreported=frozenset(filter(None, needed - reported)))


def _reach_of(reader: Reader, target: Target) -> Reach | None:
    try:
        return Reach(target, reader)
    except (CannotRunError, OSError, ValueError):  # the rehearsal will say what is wrong
        return None


class _Changes:
    def __init__(self, paths: Collection[Path]) -> None:
        self._paths = paths
        self._folders = {folder for path in paths for folder in path.parents}
        manifests = (path for path in paths if path.suffix in _MANIFEST_SUFFIXES)
        self._manifest_folders = {folder for path in manifests for folder in path.parents}

    def touch(self, path: str) -> bool:
        return self._touch(path, self._folders)

    def touch_manifests(self, folder: str) -> bool:
        return self._touch(folder, self._manifest_folders)

    def _touch(self, path: str, folders: set[Path]) -> bool:
        """A change above the path is one to a submodule or a link that holds it."""
        return any(
            spelling in folders or any(one in self._paths for one in (spelling, *spelling.parents))
            for spelling in _spellings(path)
        )


def _itself(path: str) -> Path:
    """As git names it: if it is a link, the link."""
    return Path(path).parent.resolve() / Path(path).name


def _spellings(path: str) -> set[Path]:
    """As written, and with its links followed."""
    text = path.replace("\0", "")
    return {Path(os.path.normpath(Path.cwd() / text)), Path(os.path.realpath(text))}
