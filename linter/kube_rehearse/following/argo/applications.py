"""Argo CD's Applications and ApplicationSets, described as the graph needs them."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from kube_rehearse.following.application import CLUSTER_SECRETS, Application, Surroundings
from kube_rehearse.following.argo.application_sets import generate
from kube_rehearse.following.argo.clusters import Clusters, clusters_among, destination_of
from kube_rehearse.following.argo.plugins import as_kustomize_sources, only_runs_kustomize
from kube_rehearse.following.argo.reads import reads_of
from kube_rehearse.following.argo.render import RepoServer
from kube_rehearse.following.argo.sources import all_sources
from kube_rehearse.following.paths import literal_part
from kube_rehearse.model.appliers import ARGO_CD
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text

_UNRESTRICTED = "--load-restrictor LoadRestrictionsNone"
# In argocd-cm, in the values of Argo CD's chart, or in a plugin's command.
_LIFTS_RESTRICTIONS = re.compile(r"kustomize(?:\.buildOptions| build)[^#]{0,200}LoadRestrictionsNone").search


def describe(manifest: Manifest, around: Surroundings) -> Application:
    built = as_kustomize_sources(manifest, partial(_is_plain_plugin, around))
    reads = reads_of(built, around.repositories)
    paths = around.tree.within(reads.paths)
    local_charts = [path for path in reads.paths if (path / "Chart.yaml").is_file()]

    def render(state: ClusterState) -> Input:
        options = _UNRESTRICTED if around.tree.files_with(_LIFTS_RESTRICTIONS).paths else None
        return RepoServer(around.repositories, around.store, state, options, around.use_cache).render(built)

    return Application(
        manifest,
        around,
        render,
        apply_options(manifest.body),
        paths,
        (*sorted(reads.charts), *sorted(local_charts)),
        tuple(dig_map(source.settings, "helm") for source in all_sources(manifest)),
        reads_other_repositories=any(not around.repositories.is_own(url) for url, _ in reads.repositories),
        destination=destination_of(manifest.body, Clusters()),
    )


def apply_options(_: Json) -> ApplyOptions:
    """The applier reads all of its settings from the Application."""
    return ApplyOptions(ARGO_CD.name)


def describe_set(manifest: Manifest, around: Surroundings) -> Application:
    secrets = [one.body for one in around.find_all(CLUSTER_SECRETS)]
    clusters = clusters_among(secrets, is_complete=around.knows_cluster_secrets)

    @cache
    def generated() -> Input:
        made = generate(manifest, around.repositories, clusters)
        return Input(made.applications, omissions=made.omissions)

    paths = frozenset(_searched(dig(manifest.body, "spec", "generators"), around))
    return Application(manifest, around, lambda _: generated(), paths=paths)


def _is_plain_plugin(around: Surroundings, name: str) -> bool:
    return around.store.once(
        (around.tree, name), lambda: only_runs_kustomize(name, around.tree.texts.values())
    )


def _searched(generators: Any, around: Surroundings) -> Iterator[str]:
    """The folders of this repository in which git generators look."""
    for generator in dig_maps(generators):
        git = dig_map(generator, "git")
        url = dig_text(git, "repoURL")
        if git and ("{{" in url or around.repositories.is_own(url)):
            patterns = (*dig_maps(git, "directories"), *dig_maps(git, "files"))
            yield from (literal_part(dig_text(one, "path")) for one in patterns)
        for kind in ("matrix", "merge"):
            yield from _searched(dig(generator, kind, "generators"), around)
