"""Reads files and kustomizations one by one, and passes over those that hold no manifests."""

from kube_rehearse.manifests import problems, strays
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import STDIN, Entry, read_bytes, read_once
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.manifests.syntax.errors import MAX_FILE_BYTES
from kube_rehearse.manifests.text import FileDocuments, documents_in
from kube_rehearse.model.findings import Location
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions

_READ_IN_A_ROW = 256
_SMALL = 2**16


class EntryReader:
    def __init__(self, dialect_name: str, options: InputOptions) -> None:
        self.dialect_name = dialect_name
        self.dialect = DIALECTS[dialect_name]
        self.options = options
        self.found = Input()
        self.strays_in_the_way: list[str] = []
        """Skipped files that the real apply would not skip."""

    def add_all(self, entries: list[Entry]) -> None:
        """Small files are read in a row before they are parsed. Taking turns costs five times as much."""
        for start in range(0, len(entries), _READ_IN_A_ROW):
            batch = entries[start : start + _READ_IN_A_ROW]
            for entry, data in zip(batch, list(map(self._bytes_if_small, batch)), strict=True):
                self.add(entry, data)

    def _bytes_if_small(self, entry: Entry) -> bytes | None:
        is_plain = entry.scanned and entry.is_regular_file and not entry.path.endswith(".jsonnet")
        return (
            read_once(entry.path, _SMALL) if is_plain and entry.path not in self.options.untracked else None
        )

    def add(self, entry: Entry, data: bytes | None = None) -> None:
        if entry.path in self.options.untracked:
            self._skip(entry.path, "not tracked by git", is_in_the_way=False)
        elif entry.is_kustomization:
            from kube_rehearse.manifests.kustomize.build import build

            self.found.extend(build(entry.path, self.dialect_name, allow_remote=self.options.allow_remote))
        elif entry.scanned and entry.path.endswith(".jsonnet"):
            self._skip(entry.path, "Jsonnet, which is not evaluated", is_in_the_way=False)
            self.found.unchecked["the objects that Jsonnet files make"] = []
        elif entry.scanned and not entry.is_regular_file:
            self._skip(entry.path, "a broken link, or not a regular file", is_in_the_way=True)
        else:
            self._add_file(entry, read_bytes(entry.path) if data is None else data)

    def _add_file(self, entry: Entry, data: bytes | None) -> None:
        name = "<stdin>" if entry.path == STDIN else entry.path
        if data is None:
            reason = f"it is larger than {MAX_FILE_BYTES >> 20} MiB"
            self.found.problems.append(problems.past_limit(reason, Location(name)))
            return
        text = decode(data)
        if self.dialect.skip_marker and self.dialect.skip_marker in text:
            self._skip(name, f"marked {self.dialect.skip_marker}", is_in_the_way=False)
            return
        contents = documents_in(text, self.dialect)
        if not (entry.scanned and self._skip_stray(name, text, contents)):
            contents.add_to(self.found, name)

    def _skip_stray(self, name: str, text: str, contents: FileDocuments) -> bool:
        if any(map(strays.is_meant_as_manifest, values := contents.values)):
            return False
        ignored = self.dialect.ignores_strays and not strays.names_all_properties(text)
        if not (ignored if contents.has_error else values):
            return False
        first = values[0] if values else None
        self._skip(
            name, strays.describe(name, first), is_in_the_way=not ignored or bool(strays.tool_of(first))
        )
        return True

    def _skip(self, name: str, what: str, *, is_in_the_way: bool) -> None:
        self.found.skipped[name] = what
        if is_in_the_way:
            self.strays_in_the_way.append(name)
