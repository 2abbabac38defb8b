"""What an Application's render depends on besides its own spec, found without running any program."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from kube_rehearse.following.argo.helm_values import HelmValues
from kube_rehearse.following.argo.paths import Repositories
from kube_rehearse.following.argo.plugins import as_kustomize_sources
from kube_rehearse.following.argo.sources import OCI, Checkout, Source, all_sources, checked_out, root_of
from kube_rehearse.following.paths import fixed_part
from kube_rehearse.manifests.charts.dependencies import sources_of
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.gitops.argo.build import paths_read_by_argo
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import dig_text
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference

_GENERATE_PATHS = "argocd.argoproj.io/manifest-generate-paths"


@dataclass(slots=True)
class Reads:
    paths: set[Path] = field(default_factory=set)
    """Files, and folders of which any file counts, below the roots that were given. They need not exist."""
    charts: set[ChartReference] = field(default_factory=set)
    repositories: set[tuple[str, str]] = field(default_factory=set)
    """The URL and revision of each git repository or OCI image, at hand or not."""


def reads_of(application: Manifest, repositories: Repositories) -> Reads:
    """It raises nothing: what cannot be found here, the render reports."""
    reads = Reads()
    for source in all_sources(application):
        checkout = None
        if source.chart:
            reads.charts.add(source.chart)
        else:
            reads.repositories.add((source.url, source.revision))
            if source.is_rendered and not source.url.startswith(OCI):
                with suppress(UnavailableError):
                    checkout = _add_folder(reads, source, root_of(source, repositories))
        reads.paths.update(
            HelmValues(checkout.source if checkout else source, checkout, repositories, "").paths()
        )
    return reads


def _add_folder(reads: Reads, source: Source, root: Path) -> Checkout | None:
    try:
        checkout = checked_out(source, root)
        if checkout.type in ("helm", "plugin"):
            _add_chart(reads, checkout)
        if checkout.type == "plugin":
            reads.paths.update(_guessed_for_plugin(checkout))
        elif checkout.type != "helm":
            reads.paths.update(root / path for path in paths_read_by_argo(checkout.for_building))
    except CannotRunError:
        reads.paths.add(Path(os.path.normpath(root / dig_text(source.settings, "path"))))
        return None
    return checkout


def _add_chart(reads: Reads, checkout: Checkout) -> None:
    folders, charts = sources_of(checkout.folder)
    reads.paths.update((checkout.folder, *folders))
    reads.charts.update(charts)


def _guessed_for_plugin(checkout: Checkout) -> Iterator[Path]:
    """Most plugins wrap helm or kustomize. What else one reads, only the Application can say."""
    if kustomization_in(str(checkout.folder)):
        plain = as_kustomize_sources(checkout.source.application, lambda _: True)
        build = checkout.for_building._replace(application=plain)
        yield from (checkout.root / path for path in paths_read_by_argo(build))
    stated = dig_text(annotations_of(checkout.source.application.body), _GENERATE_PATHS)
    for path in filter(None, map(str.strip, stated.split(";"))):
        start = checkout.root if path.startswith("/") else checkout.folder
        yield Path(os.path.normpath(start / fixed_part(path.lstrip("/"))))
