"""Everything that `-f` and `-k` name, read as one input."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import Entry, entries_of
from kube_rehearse.manifests.loader import Loader
from kube_rehearse.manifests.syntax.documents import MUCH_TEXT
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.second_core import worked_ahead

_PARTS = 256
_MANY_FILES = 200

_started: dict[tuple[InputOptions, str, bool], Callable[[], Input]] = {}


def load(options: InputOptions, dialect: str, *, builds: bool = True) -> Input:
    """Without `builds`, only plain files are read."""
    with ExitStack() as stack:
        finish = _started.pop((options, dialect, builds), None) or _start(options, dialect, builds, stack)
        return finish()


@contextmanager
def started_early(options: InputOptions, dialect: str) -> Iterator[None]:
    """The first `load` of these options finishes what this starts, or reports why it could not start."""
    with ExitStack() as stack:
        stack.callback(_started.clear)
        with suppress(CannotRunError):
            _started[options, dialect, True] = _start(options, dialect, True, stack)
        yield


def _start(options: InputOptions, dialect: str, builds: bool, stack: ExitStack) -> Callable[[], Input]:
    entries = [Entry(options.kustomize, is_kustomization=True)] if options.kustomize else []
    for path in options.files:
        entries += entries_of(path, DIALECTS[dialect], recursive=options.recursive, missing_ok=False)
    entries = [entry for entry in entries if builds or not entry.is_kustomization]
    size = len(entries) // _PARTS + 1
    parts = [entries[start : start + size] for start in range(0, len(entries), size)]

    def read(part: list[Entry]) -> tuple[Input, list[str]]:
        loader = Loader(dialect, options)
        for entry in part:
            loader.add(entry)
        return loader.found, loader.tripping

    def read_ahead(part: list[Entry]) -> tuple[Input, list[str]] | None:
        """A pipe can be read only once, and a build runs a program."""
        return read(part) if all(entry.is_regular_file for entry in part) else None

    read_at = stack.enter_context(worked_ahead(read_ahead, parts, pays=_is_large(entries)))

    def finish() -> Input:
        found, tripping = Input(), []
        with stack:
            for index, part in enumerate(parts):
                more, strays = read_at(index) or read(part)
                found.extend(more)
                tripping += strays
        if tripping:
            found.problems.append(problems.strays(tripping, DIALECTS[dialect]))
        return found

    return finish


def _is_large(entries: list[Entry]) -> bool:
    sizes = (os.path.getsize(entry.path) for entry in entries if entry.is_regular_file)
    return len(entries) >= _MANY_FILES or sum(sizes) >= MUCH_TEXT
