"""A HelmRelease: where its chart is, and how helm-controller renders it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.appliers.helm.helm_release import apply_options
from kube_rehearse.following.application import Application, Surroundings
from kube_rehearse.following.flux.kustomization import dependencies_of, destination_of
from kube_rehearse.following.flux.sources import Source, not_defined, paths_behind, referred_to, source_of
from kube_rehearse.following.flux.values import values_of
from kube_rehearse.following.paths import from_top
from kube_rehearse.manifests.charts.dependencies import sources_of
from kube_rehearse.manifests.charts.render import render
from kube_rehearse.manifests.charts.request import ChartFile, ChartRequest, Values, ValuesFile
from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.kustomize.post_render import post_render
from kube_rehearse.manifests.kustomize.rewriting import Stated
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.helm import HOOK, is_in_crds_folder, release_of
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference

_SHORT_DIGEST = slice(len("sha256:"), len("sha256:") + 12)


class _Chart(NamedTuple):
    where: Path | ChartReference
    spec: Json
    """That of the HelmChart; empty for a `chartRef` to an artifact."""
    source: Source | None = None


def describe(manifest: Manifest, around: Surroundings) -> Application:
    body = manifest.body
    options, chart, values = apply_options(body), _chart_of(body, around), values_of(body, around)
    paths, dependencies = _read_for(chart, around)

    def render_release(state: ClusterState) -> Input:
        path, label, version = _fetched(chart, around)
        is_upgrade_kept = dig(body, "spec", "upgrade", "preserveValues") is True
        request = ChartRequest(
            path,
            label,
            release_of(options, state),
            values.layers,
            values.settings,
            _values_files(chart),
            reuse="reuse" if is_upgrade_kept else "reset",
            version=version,
            skip_schema_validation=any(
                dig(body, "spec", action, "disableSchemaValidation") is True
                for action in ("install", "upgrade")
            ),
            cacheable=around.use_cache and not values.has_secret,
        )
        return _post_rendered(render(request, state, around.store), manifest)

    known = tuple(one for one in values.layers if isinstance(one, dict))
    return Application(
        manifest,
        around,
        render_release,
        options,
        paths,
        (chart.where, *dependencies),
        known,
        destination=destination_of(body),
        depends_on=dependencies_of(body),
        packaged_as=_packaged_as(chart),
    )


def _post_rendered(rendered: Input, release: Manifest) -> Input:
    """Helm shows no post-renderer its crds/."""
    renderers = dig_maps(release.body, "spec", "postRenderers")
    if not renderers:
        return rendered
    spares_hooks = dig_text(release.body, "spec", "postRenderStrategy") == "nohooks"
    spared = dict.fromkeys(
        one
        for one in rendered.manifests
        if is_in_crds_folder(one.origin.template) or (spares_hooks and HOOK in annotations_of(one.body))
    )
    rendered = replace(rendered, manifests=[one for one in rendered.manifests if one not in spared])
    for index, renderer in enumerate(renderers):
        stated = Stated(release.origin, ("spec", "postRenderers", index, "kustomize"))
        rendered = post_render(rendered, dig_map(renderer, "kustomize"), stated)
    return replace(rendered, manifests=[*spared, *rendered.manifests])


def _chart_of(release: Json, around: Surroundings) -> _Chart:
    if not (reference := dig_map(release, "spec", "chartRef")):
        return _of_template(dig_map(release, "spec", "chart", "spec"), release, around)
    source_id = referred_to(reference, release)
    if source_id.kind == "ExternalArtifact":
        source = source_of(source_id, around)
        charts = sorted(source.folder.glob("Chart.yaml")) or sorted(source.folder.glob("*/Chart.yaml"))
        return _Chart(charts[0].parent if charts else source.folder, {}, source)
    if (found := around.find(source_id)) is None:
        raise not_defined(source_id)
    spec = dig_map(found.body, "spec")
    if source_id.kind == "HelmChart":
        return _of_template(spec, found.body, around)
    repository, _, name = dig_text(spec, "url").rstrip("/").rpartition("/")
    tag, _, pinned = str(dig(spec, "ref", "tag") or "").partition("@")
    version, digest = dig_text(spec, "ref", "semver") or tag, dig_text(spec, "ref", "digest") or pinned
    return _Chart(ChartReference(repository, name, "" if version == "latest" else version, digest), {})


def _of_template(spec: Json, holder: Json, around: Surroundings) -> _Chart:
    source_id, name = referred_to(dig_map(spec, "sourceRef"), holder), dig_text(spec, "chart")
    if source_id.kind != "HelmRepository":
        source = source_of(source_id, around)
        return _Chart(source.folder / from_top(name), spec, source)
    if (found := around.find(source_id)) is None:
        raise not_defined(source_id)
    url = dig_text(found.body, "spec", "url").rstrip("/")
    if url.startswith("oci://"):
        url, _, name = f"{url}/{name}".rpartition("/")
    return _Chart(ChartReference(url, name, str(spec.get("version") or "*")), spec)


def _read_for(chart: _Chart, around: Surroundings) -> tuple[frozenset[str], list[ChartReference]]:
    if chart.source is None or not isinstance(chart.where, Path):
        return frozenset(), []
    folders, dependencies = sources_of(chart.where) if chart.where.is_dir() else ([], [])
    files = (chart.source.folder / from_top(name) for name in _file_names(chart))
    return paths_behind(
        chart.source, around.tree.within([chart.where, *folders, *files]), around
    ), dependencies


def _packaged_as(chart: _Chart) -> str:
    if not (
        isinstance(chart.where, Path) and chart.spec and chart.spec.get("reconcileStrategy") != "Revision"
    ):
        return ""
    file = chart.where / "Chart.yaml"
    return str(dig(parse_documents(file.read_bytes(), str(file)), 0, "version")) if file.is_file() else ""


def _fetched(chart: _Chart, around: Surroundings) -> tuple[Path, str, str]:
    """Its path, its name for messages, and the version that the controller gives it, if not its own."""
    if isinstance(chart.where, Path):
        assert chart.source is not None
        if not chart.where.resolve().is_relative_to(chart.source.folder.resolve()):
            raise UnavailableError(
                "its chart is a link that leads out of its source", "Commit the chart itself."
            )
        is_here = chart.source.folder == around.repositories.work_tree.top / chart.source.prefix
        return chart.where, str(chart.where) if is_here else from_top(dig_text(chart.spec, "chart")), ""
    stored = around.store.chart(chart.where)
    tracks_digest = stored.digest and not chart.spec
    version = re.sub(r"\+.*|$", f"+{stored.digest[_SHORT_DIGEST]}", stored.version, count=1)
    return stored.archive, f"{chart.where.name}-{stored.version}", version if tracks_digest else ""


def _file_names(chart: _Chart) -> list[str]:
    names = [chart.spec.get("valuesFile"), *dig_list(chart.spec, "valuesFiles")]
    return [name for name in names if isinstance(name, str)]


def _values_files(chart: _Chart) -> tuple[Values, ...]:
    """They take the place of values.yaml. With a chart in a git repository, they start from its top."""
    is_optional = chart.spec.get("ignoreMissingValuesFiles") is True
    if chart.source is None:
        return tuple(ChartFile(from_top(name), is_optional) for name in _file_names(chart))
    files = [chart.source.folder / from_top(name) for name in _file_names(chart)]
    top = chart.source.folder.resolve()
    return tuple(
        ValuesFile(str(file), read_bytes(str(file)) or b"")
        for file in files
        if file.resolve().is_relative_to(top) and (file.is_file() or not is_optional)
    )
