"""Everything that `-f` and `-k` name, read as one input."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from kube_rehearse.manifests import problems, strays
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import STDIN, Entry, entries_of, read_bytes
from kube_rehearse.manifests.syntax.documents import MUCH_TEXT, decode
from kube_rehearse.manifests.syntax.errors import MAX_FILE_BYTES
from kube_rehearse.manifests.text import Contents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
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
        loader = _Loader(dialect, options)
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


class _Loader:
    def __init__(self, dialect_name: str, options: InputOptions) -> None:
        self.dialect_name = dialect_name
        self.dialect = DIALECTS[dialect_name]
        self.options = options
        self.found = Input()
        self.tripping: list[str] = []
        """Skipped files that the real apply would not skip."""

    def add(self, entry: Entry) -> None:
        if entry.path in self.options.untracked:
            self._skip(entry.path, "not tracked by git", trips=False)
        elif entry.is_kustomization:
            from kube_rehearse.manifests.kustomize.build import build

            self.found.extend(build(entry.path, self.dialect_name, allow_remote=self.options.allow_remote))
        elif entry.scanned and entry.path.endswith(".jsonnet"):
            self._skip(entry.path, "Jsonnet, which is not evaluated", trips=False)
        elif entry.scanned and not entry.is_regular_file:
            self._skip(entry.path, "a broken link, or not a regular file", trips=True)
        else:
            self._add_file(entry)

    def _add_file(self, entry: Entry) -> None:
        name = "<stdin>" if entry.path == STDIN else entry.path
        if (data := read_bytes(entry.path)) is None:
            reason = f"it is larger than {MAX_FILE_BYTES >> 20} MiB"
            self.found.problems.append(problems.past_limit(reason, Location(name)))
            return
        text = decode(data)
        if self.dialect.skip_marker and self.dialect.skip_marker in text:
            self._skip(name, f"marked {self.dialect.skip_marker}", trips=False)
            return
        contents = Contents(text, name, self.dialect)
        if not (entry.scanned and self._skip_stray(name, text, contents)):
            contents.add_to(self.found)

    def _skip_stray(self, name: str, text: str, contents: Contents) -> bool:
        values = contents.values
        if any(map(strays.is_meant_as_manifest, values)):
            return False
        ignored = self.dialect.ignores_strays and not strays.names_all_properties(text)
        if not (ignored if contents.has_error else values):
            return False
        first = values[0] if values else None
        self._skip(name, strays.describe(name, first), trips=not ignored or bool(strays.tool_of(first)))
        return True

    def _skip(self, name: str, what: str, *, trips: bool) -> None:
        self.found.skipped[name] = what
        if trips:
            self.tripping.append(name)
