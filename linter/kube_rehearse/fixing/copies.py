"""Reads an input with some of its files edited, from a private copy, as kustomize reads only from disk."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from kube_rehearse.fixing.input_files import InputFiles
from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.kustomize.tree import Layer, Tree
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest, Origin
from kube_rehearse.model.targets import InputOptions

Drafts = dict[Path, bytes]
"""The new content of files, by their real paths."""


class Copy:
    """A folder that stands for the root of the file system."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._written: dict[Path, bytes | None] = {}
        # It marks how far up a kustomization may read under Flux.
        (root / ".git").touch()

    def read(
        self,
        options: InputOptions,
        input_files: InputFiles,
        drafts: Drafts,
        load: Callable[[InputOptions], Input],
    ) -> Input:
        """What `load` makes of the copy, with the names of the user's own files in it."""
        self._update(input_files, drafts)
        moved = options._replace(
            files=tuple(str(self._inside(argument)) for argument in options.files),
            kustomize=options.kustomize and str(self._inside(options.kustomize)),
        )
        return _Naming(str(self._root), input_files.names).restored(load(moved))

    def kustomizations(self, input_files: InputFiles, drafts: Drafts) -> list[Layer]:
        self._update(input_files, drafts)
        naming = _Naming(str(self._root), input_files.names)
        trees = [Tree(str(self._inside(folder))) for folder in input_files.kustomizations]
        for tree in trees:
            for origin in chain(tree.kustomizations, *tree.documents.values()):
                origin.file = naming.file(origin.file)
        return [tree.top for tree in trees]

    def _update(self, input_files: InputFiles, drafts: Drafts) -> None:
        for path in [path for path, draft in self._written.items() if draft and path not in drafts]:
            del self._written[path]
            self._inside(path).unlink()
        for path in {*map(Path, input_files.names), *drafts}:
            self._write(path, drafts.get(path.resolve()))
        for folder in input_files.kustomizations:
            self._link(Path(os.path.abspath(folder)))  # noqa: PTH100

    def _inside(self, path: str | Path) -> Path:
        return Path(f"{self._root}{os.path.abspath(path)}")  # noqa: PTH100

    def _write(self, path: Path, draft: bytes | None) -> None:
        if path not in self._written or self._written[path] != draft:
            copy = self._inside(path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes((read_bytes(str(path)) or b"") if draft is None else draft)
            self._written[path] = draft

    def _link(self, folder: Path) -> None:
        """A kustomization's files are known by their real paths, which may not be how it is named."""
        if not (link := self._inside(folder)).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self._inside(folder.resolve()))


@dataclass(frozen=True, slots=True)
class _Naming:
    root: str
    names: dict[str, str]

    def restored(self, loaded: Input) -> Input:
        return replace(
            loaded,
            manifests=[Manifest(one.body, _RestoredOrigin(one.origin, self)) for one in loaded.manifests],
            problems=[
                one._replace(
                    message=self.text(one.message),
                    remedy=self.text(one.remedy),
                    location=self.location(one.location),
                )
                for one in loaded.problems
            ],
            skipped={self.file(file): what for file, what in loaded.skipped.items()},
            ignore_comments=[(self.location(place), text) for place, text in loaded.ignore_comments],
        )

    def file(self, copy: str) -> str:
        return self.names.get(os.path.abspath(copy).removeprefix(self.root)) or self.text(copy)  # noqa: PTH100

    def location(self, place: Location) -> Location:
        return place._replace(file=self.file(place.file))

    def text(self, text: str) -> str:
        for path, name in self.names.items() if self.root in text else ():
            text = text.replace(self.root + path, name)
        return text.replace(self.root, "")


@dataclass(frozen=True, slots=True, eq=False)
class _RestoredOrigin:
    copy: Origin
    naming: _Naming

    @property
    def file(self) -> str:
        return self.naming.file(self.copy.file)

    @property
    def template(self) -> str | None:
        return self.copy.template

    def locate(self, path: FieldPath) -> Location:
        return self.naming.location(self.copy.locate(path))
