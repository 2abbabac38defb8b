"""The Applications and Flux Kustomizations of a repository, as their controller would be given them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.repository import Repository, address_of, is_sample, lineage
from kube_rehearse.manifests.gitops.applications import manifests_at
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import GroupKind, ObjectId, id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json

_MOST_BUILDS_AT_ONCE = 8


@dataclass(frozen=True, slots=True, eq=False)
class Declaration:
    body: Json
    origin: str
    """The file that holds it, or the kustomization that builds it."""

    @property
    def id(self) -> ObjectId:
        return id_of(self.body)


@dataclass(slots=True)
class Declarations:
    by_kind: dict[GroupKind, list[Declaration]] = field(default_factory=lambda: defaultdict(list))
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why, for each origin."""


def read_declarations(repository: Repository, kustomizations: Kustomizations) -> Declarations:
    """Only the kustomizations that hold one are built."""
    found = Declarations()
    files = {path for path in repository.declaring if repository.charts.isdisjoint(lineage(path))}
    held = {folder: files & kustomizations.resources_of(folder) for folder in kustomizations.leaves}
    buildable = [folder for folder in held if held[folder] and not kustomizations.obstacle_of(folder)]
    _read(buildable, found)
    built = set(buildable) - found.unreadable.keys()
    # Where a build fails, its files say more than nothing.
    unbuilt = {path for folder in held.keys() - built for path in held[folder]}
    _read(sorted(files - (kustomizations.named - unbuilt)), found)
    return found


def _read(origins: list[str], found: Declarations) -> None:
    """Side by side, as nearly all of the time is kustomize's."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_BUILDS_AT_ONCE)) as pool:
        reads = {one: pool.submit(manifests_at, f"./{one}") for one in origins if not is_sample(one)}
        try:
            for origin, read in reads.items():
                _record(origin, read, found)
        finally:
            pool.shutdown(cancel_futures=True)


def _record(origin: str, read: Future[list[Manifest]], found: Declarations) -> None:
    try:
        for manifest in read.result():
            found.by_kind[id_of(manifest.body).group_kind].append(Declaration(manifest.body, origin))
    except CannotRunError as error:
        found.unreadable[origin] = str(error)


def own_sources(repository: Repository, uses: Iterable[tuple[str, str]]) -> set[str]:
    """Which sources are this repository, given each use of one: its URL, or else its name, and a path.

    A fork's or a mirror's remotes name none of them. A source then counts if most of its paths are here.
    """
    paths = defaultdict(set)
    for source, path in uses:
        paths[source].add(path.strip("./"))
    named = {source for source in paths if address_of(source) in repository.remotes}
    return named | {
        source
        for source, its in paths.items()
        if not (named and ":" in source) and _mostly_here(repository, its - {""})
    }


def _mostly_here(repository: Repository, paths: set[str]) -> bool:
    here = sum(repository.from_top(path) is not None for path in paths)
    return here > 0 and 2 * here >= len(paths)
