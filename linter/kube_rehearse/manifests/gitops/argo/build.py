"""A kustomize or directory source of an Application, built as Argo CD's repo server builds it."""

import os
from typing import NamedTuple

from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.gitops.applications import sources_of
from kube_rehearse.manifests.gitops.argo.directory import chosen_files, read_directory
from kube_rehearse.manifests.gitops.argo.edits import Editor
from kube_rehearse.manifests.gitops.argo.source import (
    expanded,
    override_files,
    read_overrides,
    source_type,
    with_overrides,
)
from kube_rehearse.manifests.kustomize.build import build_tree
from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.outside_parts import OutsideParts
from kube_rehearse.manifests.kustomize.reach import paths_read, relative_to
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.manifests.kustomize.tree import Prepare, Tree, read_kustomization
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_text
from kube_rehearse.remote.store import Store


class ArgoSource(NamedTuple):
    """One source of an Application, by number. `root` holds its repository; locations start with it."""

    root: str
    application: Manifest
    number: int = 0
    given_folder: str | None = None
    """Stands in for the source's `path`."""

    @property
    def as_written(self) -> Json:
        return sources_of(self.application.body)[self.number]

    @property
    def folder(self) -> str:
        path = dig_text(self.as_written, "path").replace("\0", "")
        return os.path.normpath(self.given_folder or os.path.join(self.root, path))

    @property
    def stated(self) -> Stated:
        has_several = dig_list(self.application.body, "spec", "sources")
        path = ("spec", "sources", self.number) if has_several else ("spec", "source")
        return Stated(self.application.origin, path)


def build_argo(
    source: ArgoSource,
    store: Store,
    cluster: ClusterState | None = None,
    build_options: str | None = None,
    untracked: frozenset[str] = frozenset(),
) -> Input:
    """`helmCharts` are rendered for `cluster`. `build_options` is `kustomize.buildOptions`, if known."""
    try:
        settings = _settings(source)
        if source_type(settings, source.folder) != "kustomize":
            return read_directory(source.folder, dig_map(settings, "directory"), source.root, untracked)
        tree = _tree(source, settings, OutsideParts(source.root, store, cluster, may_run_programs=True))
    except BuildError as error:
        return Input(problems=[error.problem])
    unrestricted = None if build_options is None else "LoadRestrictionsNone" in build_options
    return build_tree(tree, DIALECTS["argocd"], source.root, store, unrestricted=unrestricted)


def paths_read_by_argo(source: ArgoSource) -> frozenset[str]:
    """From the root: files, and folders of which any file counts. A path need not exist."""
    folder = os.path.realpath(source.folder)
    try:
        settings = _settings(source)
        if source_type(settings, folder) == "kustomize":
            names = (str(name) for name in dig_list(settings, "kustomize", "components"))
            paths = [os.path.normpath(os.path.join(folder, name)) for name in names]
            paths += (*override_files(folder, source.application.body), *paths_read(_tree(source, settings)))
        else:
            files = list(chosen_files(folder, dig_map(settings, "directory")))
            # Jsonnet may import any file of the repository.
            has_jsonnet = any(file.endswith(".jsonnet") for file in files)
            paths = [os.path.realpath(source.root) if has_jsonnet else folder]
            paths += map(os.path.realpath, filter(os.path.islink, files))
    except BuildError:
        paths = [folder]
    return relative_to(
        os.path.realpath(source.root),
        [os.path.abspath(source.folder)] * os.path.islink(source.folder) + paths,
    )


def _settings(source: ArgoSource) -> Json:
    is_inside = source.given_folder or relative_to(
        os.path.realpath(source.root), [os.path.realpath(source.folder)]
    )
    if not is_inside or not os.path.isdir(source.folder):
        remedy = "give the folder's path from the top of the repository; git keeps no empty folder"
        place = source.stated.at("path").location
        raise BuildError(build_problem("the source's path names no folder of the repository", remedy, place))
    return with_overrides(source.as_written, source.folder, source.application.body)


def _tree(source: ArgoSource, settings: Json, prepare: Prepare | None = None) -> Tree:
    folder, application = source.folder, source.application.body
    if not kustomization_in(folder):
        reason = "the source has `kustomize` settings, and its folder has no kustomization.yaml"
        raise BuildError(build_problem(reason, "add one", source.stated.at("kustomize").location))
    own = read_kustomization(folder)[0]
    overrides = read_overrides(folder, application)

    def place(name: str) -> Stated:
        overriding = (one for one in reversed(overrides) if name in dig_map(one.value, "kustomize"))
        holder = next((Stated(one, ()) for one in overriding), source.stated)
        return holder.at("kustomize", name)

    rewritten = Rewritten.of(own, dig_map(own.value))
    editor = Editor(
        rewritten, dig_map(settings, "kustomize"), place, lambda text: expanded(text, application, settings)
    )
    editor.edit(folder)
    return Tree(folder, rewritten if rewritten.added and isinstance(own.value, dict) else None, prepare)
