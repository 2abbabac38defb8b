"""Stands in for what kustomize would fetch or run, so that a controller's build needs neither.

A part that is not at hand is left out, with an omission that says so, and the rest is still built.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.remote_bases import fetch_base, git_base
from kube_rehearse.manifests.kustomize.remote_files import written_out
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

_GENERATORS = "generators"
_PLUGIN = "a generator needs a kustomize plugin, such as KSOPS, and plugins are never run"
_PIPE = "To rehearse its objects too, build the folder yourself and pipe the result to `-f -`."


class OutsideParts:
    """A Tree calls it for each kustomization. Argo CD `may_run_programs`, helm and plugins; Flux may not."""

    def __init__(
        self, root: str, store: Store, cluster: ClusterState | None, *, may_run_programs: bool
    ) -> None:
        self._root, self._store, self._may_run_programs = root, store, may_run_programs
        self._cluster = cluster or ClusterState(Basis.OFFLINE)

    def __call__(self, layer: Layer, outer: list[Layer]) -> TextOrigin:
        own, settings = layer.origin, dig_map(layer.settings)
        sections = [
            section
            for section in (*RESOURCE_LISTS, _GENERATORS)
            if any(self._is_outside(layer, section, target) for target in dig_list(settings, section))
        ]
        omissions: list[Omission] = []
        written = written_out(settings, lambda url, place: self._text_at(url, Stated(own, place), omissions))
        if not (sections or written or settings.get("helmCharts")):
            return own
        rewritten = Rewritten.of(own, without(settings, "helmCharts", "helmGlobals", *sections) | written)
        rewritten.rendered.omissions += omissions
        if isinstance(own, Rewritten):
            rewritten.added = dict(own.added)
        for section in sections:
            for index, target in enumerate(settings[section]):
                stated = Stated(own, (section, index))
                if not self._is_outside(layer, section, target):
                    rewritten.append(section, target, stated)
                elif section == _GENERATORS:
                    rewritten.rendered.omissions.append(Omission(_PLUGIN, _PIPE, stated.location))
                elif folder := self._local(layer, target, stated, rewritten):
                    rewritten.append(section, folder, stated)
        namespaces = (dig_text(one.settings, "namespace") for one in (layer, *reversed(outer)))
        self._add_charts(layer, next(filter(None, namespaces), ""), rewritten)
        return rewritten

    def _is_outside(self, layer: Layer, section: str, target: object) -> bool:
        if not isinstance(target, str):
            return False
        if section != _GENERATORS:
            return is_remote(target, os.path.join(layer.folder, target))
        versions = {
            dig_text(one.value, "apiVersion") for one in layer.tree.documents_in(layer.folder, target)
        }
        return self._may_run_programs and bool(versions) and versions.isdisjoint({"builtin", ""})

    def _text_at(self, url: str, stated: Stated, omissions: list[Omission]) -> str | None:
        try:
            return decode(read_bytes(str(self._store.file(url.strip()))) or b"")
        except UnavailableError as error:
            omissions.append(Omission(error.cause, error.remedy, stated.location))
            return None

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
        root = next(
            (top for top in layer.tree.fetched if Path(layer.folder).is_relative_to(top)),
            os.path.realpath(self._root),
        )
        for index, entry in enumerate(dig_maps(layer.settings, "helmCharts")):
            stated = Stated(layer.origin, ("helmCharts", index))
            if not self._may_run_programs:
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
