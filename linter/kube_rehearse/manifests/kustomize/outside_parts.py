"""Brings in what kustomize would fetch or run helm for, so that a controller's build needs neither.

A part that is not at hand is left out, with an omission that says so, and the rest is still built.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.remote_bases import fetch_base, git_base
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.manifests.kustomize.tree import RESOURCE_LISTS, Layer, is_remote
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest, Omission, Origin
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import dig_list, dig_map, dig_maps, dig_text, without
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import Store


class OutsideParts:
    """A Tree calls it for each kustomization. Without `renders_charts`, a chart fails the build."""

    def __init__(
        self, root: str, store: Store, cluster: ClusterState | None, *, renders_charts: bool
    ) -> None:
        self._root, self._store, self._renders_charts = os.path.realpath(root), store, renders_charts
        self._cluster = cluster or ClusterState(Basis.OFFLINE)

    def __call__(self, layer: Layer, outer: list[Layer]) -> TextOrigin:
        settings = dig_map(layer.settings)
        remote = [
            (section, index)
            for section in RESOURCE_LISTS
            for index, target in enumerate(dig_list(settings, section))
            if isinstance(target, str) and is_remote(target, os.path.join(layer.folder, target))
        ]
        if not remote and not settings.get("helmCharts"):
            return layer.origin
        own = layer.origin
        rewritten = Rewritten.of(own, without(settings, "helmCharts", "helmGlobals"))
        for section in dict(remote):
            rewritten.settings[section] = []
            for index, target in enumerate(settings[section]):
                stated = Stated(own, (section, index))
                if (
                    local := self._local(layer, target, stated, rewritten)
                    if (section, index) in remote
                    else target
                ):
                    rewritten.append(section, local, stated)
        namespaces = (dig_text(one.settings, "namespace") for one in (layer, *reversed(outer)))
        self._add_charts(layer, next(filter(None, namespaces), ""), rewritten)
        if isinstance(own, Rewritten):
            rewritten.added = own.added | rewritten.added
            rewritten.rendered.extend(own.rendered)
        return rewritten

    def _local(self, layer: Layer, target: str, stated: Stated, rewritten: Rewritten) -> str | None:
        """The path of a remote base. A remote file's objects go to `rewritten` instead."""
        try:
            if base := git_base(target.strip()):
                top, folder = fetch_base(base, self._store)
                layer.tree.fetched.setdefault(top, stated)
                return os.path.relpath(folder, layer.folder)
            data = read_bytes(str(self._store.file(target.strip())))
        except UnavailableError as error:
            rewritten.rendered.omissions.append(Omission(error.cause, error.remedy, stated.location))
            return None
        found = read_text(decode(data or b""), "<remote file>", "flux")
        if data is None or found.first_error:
            reason = "the remote file is not a list of Kubernetes objects that can be read"
            raise BuildError(build_problem(reason, "correct its address", stated.location))
        rewritten.rendered.manifests += (Manifest(one.body, _Entry(stated)) for one in found.manifests)
        return None

    def _add_charts(self, layer: Layer, namespace: str, rewritten: Rewritten) -> None:
        home = dig_text(layer.settings, "helmGlobals", "chartHome") or "charts"
        root = next((top for top in layer.tree.fetched if Path(layer.folder).is_relative_to(top)), self._root)
        for index, entry in enumerate(dig_maps(layer.settings, "helmCharts")):
            stated = Stated(layer.origin, ("helmCharts", index))
            if not self._renders_charts:
                remedy = "install the chart with a HelmRelease"
                raise BuildError(
                    build_problem("Flux does not run helm for `helmCharts`", remedy, stated.location)
                )
            from kube_rehearse.manifests.charts.errors import ChartRenderError
            from kube_rehearse.manifests.kustomize.helm_charts import HelmChart

            chart = HelmChart(entry, stated, layer.tree.shown(layer.folder), home, root)
            try:
                found = chart.rendered(namespace, self._cluster, self._store)
            except UnavailableError as error:
                found = Input(omissions=[Omission(error.cause, error.remedy, stated.location)])
            except ChartRenderError as error:
                remedy = "give the chart the values that it needs"
                raise BuildError(build_problem(str(error), remedy, stated.location)) from None
            for manifest in found.manifests:
                manifest.origin = _Entry(stated, manifest.origin)
            rewritten.rendered.extend(found)
            rewritten.rendered.unstable |= found.unstable
            rewritten.from_helm.update(found.manifests)


@dataclass(frozen=True, slots=True)
class _Entry:
    """An object's place in the repository: where `inner` says, or else the entry that brings it in."""

    stated: Stated
    inner: Origin | None = None

    @property
    def file(self) -> str:
        return self.locate(()).file

    @property
    def template(self) -> str | None:
        return self.inner.template if self.inner else None

    def locate(self, path: FieldPath) -> Location:
        location = self.inner.locate(path) if self.inner else None
        return location if location and os.path.isfile(location.file) else self.stated.location
