"""Finds each cluster's root: what declares applications, and is applied by no application."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from kube_rehearse.following.declarations import (
    APPLICATIONS_CHART,
    ARGO_KINDS,
    FLUX_INSTANCE,
    Declaration,
    SourcePath,
    charts_of,
    names_applications,
)
from kube_rehearse.following.flux.instance_values import synced_paths
from kube_rehearse.following.flux.pushed import from_top_of_repository
from kube_rehearse.following.own_urls import is_among
from kube_rehearse.following.paths import PathSet, folder_of, from_top, is_sample, lineage
from kube_rehearse.following.trees import Tree
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.model.appliers import FLUX_KUSTOMIZATION, HELM_RELEASE
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.values import dig_list, dig_maps, dig_text

BOOTSTRAP = "flux-system"
"""What `flux bootstrap` calls its folder, namespace, source and Kustomization."""
_LISTS = ("resources", "bases", "components", "patchesStrategicMerge")


class Cluster(NamedTuple):
    name: str
    roots: tuple[str, ...]


def find_clusters(
    tree: Tree, declarations: list[Declaration], uses: list[SourcePath], own: set[str], pushed: str
) -> list[Cluster]:
    uses = from_top_of_repository(uses, pushed)
    layout = _Layout(tree, [one for one in declarations if not is_sample(one.file)], uses, own)
    groups = [(root,) for root in layout.flux_roots(synced_paths(tree, pushed))] + layout.argo_roots()
    groups = groups or [(root,) for root in layout.folders_of(layout.unapplied([HELM_RELEASE]))]
    return named(groups)


def named(groups: list[tuple[str, ...]]) -> list[Cluster]:
    """Each by the folder that holds its roots, or by the whole path where two would be called the same."""
    folders = [posixpath.commonpath([_as_folder(root) for root in group]) or "cluster" for group in groups]
    short = Counter(map(posixpath.basename, folders))
    names = [name if short[name := posixpath.basename(folder)] == 1 else folder for folder in folders]
    taken = Counter(names)
    return [
        Cluster(name if taken[name] == 1 else group[0], group)
        for name, group in zip(names, groups, strict=True)
    ]


def _as_folder(root: str) -> str:
    return folder_of(root) if root.endswith((".yaml", ".yml", ".json")) else root


class _Layout:
    def __init__(
        self, tree: Tree, declarations: list[Declaration], uses: list[SourcePath], own: set[str]
    ) -> None:
        self._tree, self._declarations = tree, declarations
        self._files = tree.path_set
        self._uses = [
            use
            for use in uses
            if (is_among(use.url, own) if use.url else use.path != ".")
            and not is_sample(use.declaration.file)
            and self._files.meets([use.path])
        ]
        self._appliers: dict[str, set[str]] = defaultdict(set)
        """For each path, the files whose applications apply it."""
        for use in self._uses:
            self._appliers[use.path].add(use.declaration.file)

    def flux_roots(self, synced: Iterable[str]) -> list[str]:
        bootstrapped = {
            use.path
            for use in self._uses
            if use.declaration.id.group_kind == FLUX_INSTANCE or self._is_bootstrap(use)
        }
        bootstrapped |= {
            folder_of(folder_of(path))
            for path in self._tree.files
            if f"/{path}".endswith(f"/{BOOTSTRAP}/gotk-sync.yaml")
            and not is_sample(path)
            and not self._is_applied(path)
            and bootstrapped.isdisjoint(lineage(path))
            and self._outermost(path) <= {folder_of(path), folder_of(folder_of(path))}
        }
        stated = {path for path in synced if self._files.meets([path])}
        known = bootstrapped | stated
        unapplied = [
            one
            for one in self.unapplied([FLUX_KUSTOMIZATION])
            if not any(known.intersection(lineage(path)) for path in self._ways_to(one.file))
        ]
        guessed = self.folders_of(unapplied)
        sure = known if bootstrapped else known | self._likely(unapplied).intersection(guessed)
        # Beside a sure cluster, a stray Kustomization is more often a retired one than a cluster.
        neighbours = {folder_of(root) for root in sure}
        return sorted({*sure, *(root for root in guessed if not sure or folder_of(root) in neighbours)})

    def _likely(self, unapplied: list[Declaration]) -> set[str]:
        """A retired application names a folder that is gone, is its own, or that a root applies."""
        files = {one.file for one in unapplied}
        uses = [
            use
            for use in self._uses
            if use.declaration.file in files and use.declaration.id.group_kind == FLUX_KUSTOMIZATION
        ]
        applied = PathSet(self._appliers.keys() - {"."})
        return {
            root
            for use in uses
            if not applied.holds(folder_of(use.path))
            for root in self.folders_of([use.declaration])
            if use.path == root or root not in lineage(use.path)
        }

    def _is_bootstrap(self, use: SourcePath) -> bool:
        """The Kustomization that applies itself. A patch of it may give each cluster its path."""
        declaration = use.declaration
        return (
            declaration.id.name == BOOTSTRAP
            and declaration.id.group_kind == FLUX_KUSTOMIZATION
            and from_top(dig_text(declaration.manifest.body, "spec", "path")) == use.path
            and (use.path in lineage(declaration.file) or use.path in self._ways_to(declaration.file))
        )

    def argo_roots(self) -> list[tuple[str, ...]]:
        """One Argo CD has them all, unless two of them define the same application."""
        roots = defaultdict(set)
        for one in self.unapplied(ARGO_KINDS):
            for root in self._outermost(one.file) or {one.file}:
                roots[root].add(one.id)
        roots |= {chart: set() for chart in self._charts_of_applications()}
        definitions = Counter(one for ids in roots.values() for one in ids)
        if all(number == 1 for number in definitions.values()):
            return [tuple(sorted(roots))] if roots else []
        by_folder = defaultdict(list)
        for root in sorted(roots):
            by_folder[_as_folder(root)].append(root)
        return [
            group
            for its in by_folder.values()
            for group in ([tuple(its)] if _are_apart(roots[root] for root in its) else zip(its, strict=True))
        ]

    def unapplied(self, kinds: Iterable[tuple[str, str]]) -> list[Declaration]:
        """Where they all apply each other, those nearest the top."""
        wanted = [one for one in self._declarations if one.id.group_kind in kinds]
        found = [one for one in wanted if not self._is_applied(one.file)]
        if found or not wanted or any(self._is_applied_from_outside(one, wanted) for one in wanted[:1]):
            return found
        least = min(one.file.count("/") for one in wanted)
        return [one for one in wanted if one.file.count("/") == least]

    def folders_of(self, declarations: list[Declaration]) -> list[str]:
        """What Flux would be pointed at to apply these."""
        roots: set[str] = set()
        for one in declarations:
            own_path = next(
                (path for path in lineage(one.file) if one.file in self._appliers.get(path, ())), ""
            )
            for root in [own_path] if own_path else self._outermost(one.file) or [self._holder(one.file)]:
                roots.add(folder_of(root) if posixpath.basename(root) == BOOTSTRAP and not own_path else root)
        plain = {root for root in roots if root not in self._kustomizations}
        return sorted(root for root in roots if root == "." or plain.isdisjoint(lineage(folder_of(root))))

    def _holder(self, file: str) -> str:
        """Its folder, unless that holds YAML which Flux could not apply."""
        folder = folder_of(file)
        is_clean = folder != "." and folder not in self._kustomizations and not self._strays.meets([folder])
        return folder if is_clean else file

    @cached_property
    def _strays(self) -> PathSet:
        return PathSet(path for path, text in self._tree.texts.items() if "kind" not in text)

    def _charts_of_applications(self) -> list[str]:
        charts = charts_of(self._tree)
        files = self._tree.files_with(lambda text: "argoproj.io/v1" in text and names_applications(text))
        found = {folder for path in files.paths for folder in lineage(path) if folder in charts}
        found |= {
            one
            for one in charts
            if APPLICATIONS_CHART in self._tree.texts.get(from_top(f"{one}/Chart.yaml"), "")
        }
        return [one for one in found if not is_sample(one) and not self._is_applied(f"{one}/Chart.yaml")]

    def _is_applied(self, file: str) -> bool:
        """By an application that another file declares. Its own folders are tried first, for speed."""
        return self._applies(file, file) or any(self._applies(way, file) for way in self._ways_to(file))

    def _applies(self, path: str, file: str) -> bool:
        appliers = (self._appliers.get(folder, ()) for folder in lineage(path))
        return any(other != file for files in appliers for other in files)

    def _is_applied_from_outside(self, one: Declaration, kin: list[Declaration]) -> bool:
        """As when Flux applies Argo CD's Applications."""
        files = {other.file for other in kin}
        appliers = (
            self._appliers.get(folder, set()) for way in self._ways_to(one.file) for folder in lineage(way)
        )
        return any(its - files for its in appliers)

    def _ways_to(self, file: str) -> set[str]:
        """The file, and each kustomization that includes it at any depth."""
        found, waiting = {file}, [file]
        while waiting:
            includers = self._includers.get(waiting.pop(), set()) - found
            found |= includers
            waiting += includers
        return found

    def _outermost(self, file: str) -> set[str]:
        return {way for way in self._ways_to(file) - {file} if way not in self._includers}

    @cached_property
    def _kustomizations(self) -> dict[str, str]:
        return {
            folder_of(path): path
            for path in self._tree.files
            if path.rpartition("/")[2] in KUSTOMIZATION_NAMES
        }

    @cached_property
    def _includers(self) -> dict[str, set[str]]:
        includers = defaultdict(set)
        for folder, file in self._kustomizations.items():
            for document in documents_of(
                self._tree.texts.get(file) or self._tree.text_of(file), lenient=True
            ):
                settings = document.parsed.value
                entries = [one for key in _LISTS for one in dig_list(settings, key)]
                for entry in (*entries, *(one.get("path") for one in dig_maps(settings, "patches"))):
                    includers[posixpath.normpath(posixpath.join(folder, str(entry)))].add(folder)
        return dict(includers)


def _are_apart(definitions: Iterable[set[ObjectId]]) -> bool:
    every = [one for its in definitions for one in its]
    return len(every) == len(set(every))
