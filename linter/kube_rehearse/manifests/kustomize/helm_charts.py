"""One entry of a kustomization's `helmCharts`, rendered as kustomize has helm render it."""

import os
from dataclasses import replace
from pathlib import Path

from kube_rehearse.manifests.charts.render import render
from kube_rehearse.manifests.charts.request import ChartFile, ChartRequest, Values, ValuesFile
from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.rewriting import Stated
from kube_rehearse.model.helm import HOOK, Release
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_text
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference, Store


class HelmChart:
    """`folder` is the kustomization's, as reports name it, and `home` its `chartHome`."""

    def __init__(self, entry: Json, stated: Stated, folder: str, home: str, root: str) -> None:
        self._entry, self._stated, self._folder, self._home, self._root = entry, stated, folder, home, root

    def rendered(self, namespace: str, cluster: ClusterState, store: Store) -> Input:
        """`namespace` is that of the nearest kustomization that sets one."""
        entry = self._entry
        chart, label = self._chart(store)
        release = Release(
            dig_text(entry, "releaseName") or "release-name",
            dig_text(entry, "namespace") or namespace or "default",
        )
        request = ChartRequest(
            chart,
            label,
            release,
            self._values(),
            include_crds=entry.get("includeCRDs") is True,
            plain_template=True,
            kube_version=dig_text(entry, "kubeVersion"),
            api_versions=tuple(map(str, dig_list(entry, "apiVersions"))) or None,
            skip_tests=entry.get("skipTests") is True,
            cacheable=not store.no_cache,
        )
        found = render(request, cluster, store)
        if entry.get("skipHooks") is not True:
            return found
        return replace(
            found, manifests=[one for one in found.manifests if HOOK not in annotations_of(one.body)]
        )

    def _chart(self, store: Store) -> tuple[Path, str]:
        name, version, repository = (dig_text(self._entry, key) for key in ("name", "version", "repo"))
        local = self._path(
            os.path.join(self._home, f"{name}-{version}" if version and repository else "", name)
        )
        if name and os.path.isdir(local):
            return Path(local), local
        if not name or not repository:
            raise self._error("repo", "the chart is not in chartHome, and no repo is given for it")
        stored = store.chart(ChartReference(repository, name, version))
        return stored.archive, f"{name}-{stored.version}"

    def _values(self) -> tuple[Values, ...]:
        """`valuesMerge` says how `valuesInline` and the first values file go together."""
        name, inline = dig_text(self._entry, "valuesFile"), dig_map(self._entry, "valuesInline")
        first = self._file("valuesFile", name) if name else ChartFile("values.yaml", optional=True)
        orders: dict[str, tuple[Values, ...]] = {"merge": (inline, first), "replace": (inline,)}
        values = orders.get(dig_text(self._entry, "valuesMerge"), (first, inline)) if inline else (first,)
        more = (
            self._file("additionalValuesFiles", str(one))
            for one in dig_list(self._entry, "additionalValuesFiles")
        )
        return (*values, *more)

    def _file(self, key: str, name: str) -> ValuesFile:
        if name.startswith(("http://", "https://")):
            raise UnavailableError(
                "a values file of `helmCharts` is remote", "Keep a copy in the repository."
            )
        path = self._path(name)
        if not os.path.isfile(path) or (data := read_bytes(path)) is None:
            raise self._error(key, f"the values file {name} cannot be read")
        return ValuesFile(path, data)

    def _path(self, name: str) -> str:
        path = os.path.normpath(os.path.join(self._folder, name.replace("\0", "")))
        if not Path(path).resolve().is_relative_to(self._root):
            raise self._error("name", "a path of this chart leads out of the repository")
        return path

    def _error(self, key: str, reason: str) -> BuildError:
        return BuildError(build_problem(reason, "correct the entry", self._stated.at(key).location))
