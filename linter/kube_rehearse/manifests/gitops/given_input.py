"""What `-f` and `-k` name, taken as the source of a Flux Kustomization or an Argo CD Application."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from kube_rehearse.files import repository_of
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.gitops.applications import manifests_at, sources_of
from kube_rehearse.manifests.load import load
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest, Origin
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_text, without

if TYPE_CHECKING:
    from kube_rehearse.remote.store import Store


def load_for_flux(options: InputOptions, kustomization: Json | None) -> Input:
    """One folder stands for `spec.path`. Other input is taken to be built, and gets only the settings."""
    from kube_rehearse.manifests.gitops.flux.artifact import Artifact
    from kube_rehearse.manifests.gitops.flux.build import FluxBuild

    folder = _only_folder(options)
    source = folder or _source_folder(options)
    build = FluxBuild(Artifact(repository_of(source)), _located(kustomization, options), source)
    if folder is None:
        return build.with_settings(load(options, "flux"), _store(options))
    return build.build(_store(options), options.untracked)


def load_for_argo(
    options: InputOptions, application: Json | None, cluster: ClusterState | None = None
) -> Input:
    return with_unapplied_settings(_load_for_argo(options, application, cluster), application)


def with_unapplied_settings(loaded: Input, application: Json | None) -> Input:
    """Says which of an Application's settings the given input is taken to have been rendered with."""
    sources = sources_of(application)
    # An only source's `kustomize` settings are built into the input.
    for tool in ("helm", "plugin", "kustomize") if len(sources) > 1 else ("helm", "plugin"):
        if application and any(source.get(tool) for source in sources):
            what = f"the source's `{tool}` settings, as the input is taken to be rendered with them"
            loaded.unchecked[what] = [id_of(application)]
    return loaded


def _load_for_argo(options: InputOptions, application: Json | None, cluster: ClusterState | None) -> Input:
    """One folder stands for the source's `path`. Other input is taken to be rendered already."""
    from kube_rehearse.manifests.gitops.argo.build import ArgoSource, build_argo

    sources, folder = sources_of(application), _only_folder(options)
    if folder is None:
        return load(options, "argocd")
    # Of several sources, the input does not say which it is.
    source = without(sources[0], "helm", "plugin") if len(sources) == 1 else {}
    if not kustomization_in(folder):
        recursion = {"recurse": True} if options.recursive else {}
        source = {**without(source, "kustomize"), "directory": dig_map(source, "directory") | recursion}
    elif options.kustomize:
        source = without(source, "directory")
    stated = {"sources": [source]} if dig_list(application, "spec", "sources") else {"source": source}
    body = {**(application or {}), "spec": {**dig_map(application, "spec"), **stated}}
    given = ArgoSource(
        repository_of(folder), Manifest(body, _located(application, options).origin), 0, folder
    )
    return build_argo(given, _store(options), cluster, untracked=options.untracked)


def release_for_argo(apply: ApplyOptions, application: Json) -> ApplyOptions:
    """With the release's name and namespace that Argo CD gives `helm template`, for `--chart`."""
    name = id_of(application).name
    charts = [source for source in sources_of(application) if source.get("helm")]
    own = dig_map(charts, 0, "helm") if len(charts) == 1 else {}
    destination = dig_text(application, "spec", "destination", "namespace")
    # `--release` may be there only to choose the Application.
    release = dig_text(own, "releaseName") or name if apply.release in (None, name) else apply.release
    return apply._replace(
        release=release, namespace=dig_text(own, "namespace") or destination or apply.namespace
    )


def components_of(options: InputOptions) -> list[str]:
    """The folders that the applications of `application` may add to the input."""
    try:
        found = manifests_at(options.application) if options.application else []
    except CannotRunError:
        return []
    settings = [dig_map(one.body, "spec") for one in found if one.body["kind"] == "Kustomization"]
    settings += (dig_map(its, "kustomize") for one in found for its in sources_of(one.body))
    names = (str(name) for one in settings for name in dig_list(one, "components"))
    return list(
        dict.fromkeys(os.path.normpath(os.path.join(_source_folder(options), name)) for name in names)
    )


def _only_folder(options: InputOptions) -> str | None:
    paths = [path for path in (options.kustomize, *options.files) if path]
    if (
        len(paths) != 1
        or not os.path.isdir(paths[0])
        or (options.kustomize and not kustomization_in(paths[0]))
    ):
        return None
    return os.path.normpath(paths[0])


def _source_folder(options: InputOptions) -> str:
    first = options.kustomize or next(filter(os.path.exists, options.files), ".")
    return first if os.path.isdir(first) else os.path.dirname(first) or "."


def _store(options: InputOptions) -> "Store":
    from kube_rehearse.remote.store import Store

    return Store(options.chart_archives, options.allow_remote, no_cache=options.no_cache)


def _located(application: Json | None, options: InputOptions) -> Manifest:
    return Manifest(application or {}, _GivenOrigin(application or {}, options))


@dataclass(eq=False)
class _GivenOrigin:
    """The place of `--application`, looked up only for a finding. Without one, the input's folder."""

    application: Json
    options: InputOptions
    template: None = None

    @property
    def file(self) -> str:
        return self.locate(()).file

    def locate(self, path: FieldPath) -> Location:
        return self._origin.locate(path) if self._origin else Location(_source_folder(self.options))

    @cached_property
    def _origin(self) -> Origin | None:
        path = self.options.application
        found = manifests_at(path) if path and os.path.exists(path) else []
        return next((one.origin for one in found if id_of(one.body) == id_of(self.application)), None)
