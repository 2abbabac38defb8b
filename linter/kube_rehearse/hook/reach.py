"""The paths that a target's manifests are made from, found without rendering them."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import entries_of, kustomization_in, read_bytes
from kube_rehearse.manifests.gitops.applications import applications_at
from kube_rehearse.manifests.kustomize.tree import Tree
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.appliers import FLUX_KUSTOMIZATION
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import Target
from kube_rehearse.model.values import dig_list, dig_maps, dig_text

_LOCAL_CHART = "file://"


class Reader:
    """Reads each thing once, as a hundred targets may share one folder of applications."""

    def __init__(self) -> None:
        self.tree = cache(Tree)
        self.applications = cache(applications_at)


class Reach:
    """A path need not exist, as it may be the one that the commit deletes."""

    def __init__(self, target: Target, reader: Reader) -> None:
        self.named: set[str] = set()
        """Files, and folders in which any file counts."""
        self.searched: set[str] = set()
        """Folders in which only manifests count."""
        self.found: set[str] = set()
        """The files that the search finds today."""
        self._followed: set[str] = set()
        self._reader = reader
        options = target.input
        self.named.update(options.values, filter(None, [options.chart_archives]))
        self.named.update(pair.partition("=")[2] for pairs in options.set_file for pair in pairs.split(","))
        for path in filter(None, (*options.crds, options.application)):
            self._add_kustomization(path)
        for argument in options.files:
            self._add_files(argument, target)
        if options.kustomize:
            self._add_kustomization(options.kustomize)
        if options.chart:
            self._add_chart(options.chart)
        for component in _flux_components(target, reader):
            self._add_kustomization(component)

    def _add_files(self, argument: str, target: Target) -> None:
        self.searched.add(_before_wildcards(argument))
        dialect = DIALECTS[target.apply.profile.dialect]
        for entry in entries_of(argument, dialect, recursive=target.input.recursive, missing_ok=True):
            if entry.is_kustomization:
                self._add_kustomization(entry.path)
            else:
                (self.named if entry.path == argument else self.found).add(entry.path)

    def _add_kustomization(self, folder: str) -> None:
        """Or whatever else the path is."""
        self.searched.add(_before_wildcards(folder))
        if not kustomization_in(folder):
            self.named.add(folder)
            return
        tree = self._reader.tree(folder)
        self.named.update(tree.files, (origin.file for origin in tree.kustomizations))
        for reference in tree.missing:
            # A generator's file may be written `key=path`.
            names = filter(None, (reference.target, reference.target.partition("=")[2]))
            self.named.update(str(Path(reference.origin.file).parent / name) for name in names)

    def _add_chart(self, chart: str) -> None:
        self.named.add(chart)
        if (real := os.path.realpath(chart)) in self._followed:
            return
        self._followed.add(real)
        # No commit changes what lies outside the repository, and a link may lead to the whole disk.
        for path in Path(chart).rglob("*") if Path(real).is_relative_to(Path.cwd()) else ():
            if path.is_symlink():
                self._add_chart(str(path))
            if path.name in ("Chart.yaml", "requirements.yaml") and path.is_file():
                for dependency in _local_dependencies(path):
                    self._add_chart(dependency)


def _local_dependencies(file: Path) -> Iterator[str]:
    with suppress(CannotRunError):  # helm says what is wrong with it, when it is rendered
        for document in parse_documents(read_bytes(str(file)) or b"", str(file)):
            for dependency in dig_maps(document, "dependencies"):
                if (source := dig_text(dependency, "repository")).startswith(_LOCAL_CHART):
                    yield str(file.parent / source.removeprefix(_LOCAL_CHART))


def _flux_components(target: Target, reader: Reader) -> list[str]:
    options = target.input
    if target.apply.profile.application_kind != FLUX_KUSTOMIZATION or not options.application:
        return []
    source = Path(options.kustomize or next(iter(options.files), "."))
    folder = source if source.is_dir() else source.parent
    return [
        str(folder / str(component))
        for application in reader.applications(options.application, target.apply.applier)
        for component in dig_list(application.body, "spec", "components")
    ]


def _before_wildcards(pattern: str) -> str:
    if Path(pattern).exists():
        return pattern
    return str(Path(*takewhile(lambda part: part == glob.escape(part), Path(pattern).parts)))
