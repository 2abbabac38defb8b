"""Turns edits of objects into splices of the files that their fields are written in."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.fixing.copies import Drafts
from kube_rehearse.fixing.edits import DeclinedError, Edit, Put, Remove
from kube_rehearse.fixing.text.editor import Splice, edited
from kube_rehearse.fixing.text.source import SourceFile, Span
from kube_rehearse.model.display import same_start
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath, format_path, translate
from kube_rehearse.model.sources import Manifest

Splices = frozenset[tuple[Path, Splice]]


class _Site(NamedTuple):
    """Where an edit goes: a file, a document in it, and a path within that."""

    file: Path
    span: Span
    path: FieldPath


def rendered_from(template: str) -> str:
    return f"it is rendered; change the template {template}"


class Splicer:
    """Works on the files as they are with these drafts."""

    def __init__(self, drafts: Drafts, originals: Drafts) -> None:
        self._drafts, self._originals = drafts, originals
        self._sources: dict[Path, SourceFile] = {}

    def splices_for(
        self, edits: dict[Manifest, list[Edit]], permit: Callable[[str], None]
    ) -> tuple[Splices, dict[Manifest, list[Put | Remove]]]:
        """Also gives what each edit came to. `permit` declines a file that must not be written."""
        splices: set[tuple[Path, Splice]] = set()
        texts: dict[tuple[Path, Span], str] = {}
        made: dict[Manifest, list[Put | Remove]] = defaultdict(list)
        for manifest in reversed(edits):  # a List's later items first, as removing one moves the rest
            for edit in edits[manifest]:
                file, span, path = self._site(manifest, edit, permit)
                source = self._source(file)
                if path:
                    text = texts.get((file, span)) or source.text[span.start : span.end]
                    texts[file, span], done = edited(text, edit._replace(path=path))
                    made[manifest].append(done._replace(path=edit.path))
                else:
                    splices.add((file, source.without_document(span)))
                    made[manifest].append(Remove(()))
        for (file, span), text in texts.items():
            splices.add((file, _narrowed(self._source(file).text, span, text)))
        return frozenset(splices), made

    def drafts_with(self, splices: Splices) -> Drafts:
        by_file: dict[Path, list[Splice]] = defaultdict(list)
        for file, splice in sorted(splices):
            if by_file[file] and splice.overlaps(by_file[file][-1]):
                raise DeclinedError("another edit changes the same text")
            by_file[file].append(splice)
        return self._drafts | {file: self._source(file).data_with(own) for file, own in by_file.items()}

    def _source(self, file: Path) -> SourceFile:
        if file not in self._sources:
            if file not in self._drafts and file not in self._originals:
                self._originals[file] = file.read_bytes()
            self._sources[file] = SourceFile(
                self._drafts[file] if file in self._drafts else self._originals[file]
            )
        return self._sources[file]

    def _site(self, manifest: Manifest, edit: Edit, permit: Callable[[str], None]) -> _Site:
        """A new field goes in the nearest mapping that a file holds, and not one that kustomize adds."""
        written = translate(edit.path, manifest.body, manifest.body)
        is_new = isinstance(edit, Put) and written != edit.path
        for depth in range(len(written), -1, -1) if is_new else (len(written),):
            # An object has no place of its own, so its metadata stands for it.
            anchor = written[:depth] or (
                "metadata" if "metadata" in manifest.body else next(iter(manifest.body)),
            )
            place = manifest.origin.locate(anchor)
            permit(place.file)
            if site := self._field_at(place, anchor):
                return site._replace(path=(*(site.path if depth else site.path[:-1]), *edit.path[depth:]))
        field = format_path(edit.path) or "the object"
        raise DeclinedError(f"{field} is not written as a plain field; see {place.file}:{place.line}")

    def _field_at(self, place: Location, path: FieldPath) -> _Site | None:
        file = Path(place.file).resolve()
        source = self._source(file)
        if source.is_encrypted:
            raise DeclinedError(f"{place.file} is encrypted, and any edit would break its checksum")
        for span, local in source.fields_at(place.line, place.column):
            if _is_same_field(local, path):
                if template := source.template_of(span):
                    raise DeclinedError(rendered_from(template))
                return _Site(file, span, local)
        return None


def _is_same_field(local: FieldPath, path: FieldPath) -> bool:
    """A patch may number list items in its own way, and a JSON patch holds only the end of a path."""
    here, wanted = ([part if isinstance(part, str) else None for part in one] for one in (local, path))
    if here[:2] == [None, "value"]:
        return wanted[len(wanted) - len(here[2:]) :] == here[2:]
    while here[:2] == ["items", None] and here != wanted:
        here = here[2:]
    return here == wanted


def _narrowed(text: str, span: Span, new: str) -> Splice:
    """Only what differs, so that other edits of the same document do not overlap it."""
    old = text[span.start : span.end]
    head = same_start(old, new)
    tail = same_start(old[head:][::-1], new[head:][::-1])
    return Splice(span.start + head, span.end - tail, new[head : len(new) - tail])
