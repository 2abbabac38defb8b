"""An Application's sources: a chart from a chart repository, or a folder of a git repository or an image."""

from pathlib import Path
from typing import NamedTuple

from kube_rehearse.following.argo.paths import Repositories, inside
from kube_rehearse.manifests.gitops.applications import sources_of
from kube_rehearse.manifests.gitops.argo.build import ArgoSource
from kube_rehearse.manifests.gitops.argo.source import SourceType, expanded, source_type, with_overrides
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_text, without
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference

OCI = "oci://"


class Source(NamedTuple):
    application: Manifest
    number: int
    settings: Json

    @property
    def url(self) -> str:
        return dig_text(self.settings, "repoURL")

    @property
    def revision(self) -> str:
        return str(self.settings.get("targetRevision") or "")

    @property
    def chart(self) -> ChartReference | None:
        """A URL with no scheme is a registry. One with `oci://` ends in the chart's own name."""
        name, url = dig_text(self.settings, "chart"), self.url.rstrip("/")
        repository, _, last = url.rpartition("/")
        if url.startswith(OCI) and name in ("", last) and dig_text(self.settings, "path") in ("", "."):
            url, name = repository, last
        if not name:
            return None
        version, digest = ("", self.revision) if self.revision.startswith("sha256:") else (self.revision, "")
        return ChartReference(url if "://" in url else OCI + url, name, version, digest)

    @property
    def is_rendered(self) -> bool:
        """Among several, a source with neither a path nor a chart only lends its files to the others."""
        is_alone = not dig_list(self.application.body, "spec", "sources")
        return is_alone or bool(self.settings.get("path") or self.settings.get("chart"))

    def expanded(self, text: str) -> str:
        return expanded(text, self.application.body, self.settings)


class Checkout(NamedTuple):
    """A source whose files are at hand."""

    source: Source
    """With the overrides that those files hold."""
    root: Path
    folder: Path
    type: SourceType | None
    """None if the repository has no such folder."""

    @property
    def for_building(self) -> ArgoSource:
        return ArgoSource(str(self.root), self.source.application, self.source.number)


def all_sources(application: Manifest) -> list[Source]:
    """With the source hydrator, a merge changes the dry source, of which the synced branch is made."""
    spec = dig_map(application.body, "spec")
    if dry := dig_map(spec, "sourceHydrator", "drySource"):
        plain = {**without(spec, "sources", "sourceHydrator"), "source": dry}
        application = Manifest({**application.body, "spec": plain}, application.origin)
    return [Source(application, number, one) for number, one in enumerate(sources_of(application.body))]


def root_of(source: Source, repositories: Repositories) -> Path:
    if not source.url:
        raise UnavailableError("its source has no repoURL", "Complete the Application.")
    return repositories.folder_of(source.url, source.revision, dig_text(source.settings, "path"))


def checked_out(source: Source, root: Path) -> Checkout:
    """BuildError if a file of overrides cannot be read."""
    folder = inside(root, root / dig_text(source.settings, "path"))
    if folder is None or not folder.is_dir():
        return Checkout(source, root, folder or root, None)
    settings = with_overrides(source.settings, str(folder), source.application.body)
    return Checkout(source._replace(settings=settings), root, folder, source_type(settings, str(folder)))
