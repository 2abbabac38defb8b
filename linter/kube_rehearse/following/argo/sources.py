"""An Application's sources, each found in its repository and settled as Argo CD's repo server settles it."""

import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.following.argo.paths import Repositories, inside
from kube_rehearse.manifests.files import kustomization_in, read_bytes
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json, Unknown, dig_list, dig_map, dig_text, without
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference
from kube_rehearse.remote.versions import is_exact
from kube_rehearse.server.merge.json_merge import apply_patch

_NOT_OVERRIDDEN = ("repoURL", "path", "chart", "targetRevision")
# As Go's os.Expand reads them. `$$` stands for `$`.
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([*#$@!?\-0-9])|(\w+))", re.ASCII)


class Tool(StrEnum):
    """Each is also the key of its settings in a source."""

    HELM = "helm"
    KUSTOMIZE = "kustomize"
    DIRECTORY = "directory"
    PLUGIN = "plugin"


class Source(NamedTuple):
    application: Manifest
    place: FieldPath
    """Where it is written in the Application."""
    settings: Json

    @property
    def url(self) -> str:
        return dig_text(self.settings, "repoURL")

    @property
    def revision(self) -> str:
        return str(self.settings.get("targetRevision") or "")

    @property
    def path(self) -> str:
        return dig_text(self.settings, "path")

    @property
    def chart(self) -> ChartReference | None:
        """A chart repository's URL with no scheme is a registry. With `oci://`, it names the chart itself."""
        name, url = dig_text(self.settings, "chart"), self.url.rstrip("/")
        if url.startswith("oci://"):
            repository, _, last = url.rpartition("/")
            if name in ("", last):
                is_chart = name or (self.path in ("", ".") and self.settings.get("helm") is not None)
                return self._chart_in(repository, last) if is_chart else None
        return self._chart_in(url if "://" in url else f"oci://{url}", name) if name else None

    def _chart_in(self, repository: str, name: str) -> ChartReference:
        if self.revision.startswith("sha256:"):
            return ChartReference(repository, name, digest=self.revision)
        return ChartReference(repository, name, self.revision)

    @property
    def environment(self) -> dict[str, str]:
        """Argo CD's build variables. The commit that the merge will make is not known yet."""
        body = self.application.body
        revisions = ("ARGOCD_APP_REVISION", "ARGOCD_APP_REVISION_SHORT", "ARGOCD_APP_REVISION_SHORT_8")
        is_pinned = re.fullmatch(r"[0-9a-f]{40}", self.revision) or (self.chart and is_exact(self.revision))
        return {
            "ARGOCD_APP_NAME": id_of(body).name,
            "ARGOCD_APP_NAMESPACE": dig_text(body, "spec", "destination", "namespace"),
            "ARGOCD_APP_PROJECT_NAME": dig_text(body, "spec", "project"),
            "ARGOCD_APP_SOURCE_REPO_URL": self.url,
            "ARGOCD_APP_SOURCE_PATH": self.path,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": self.revision,
            **{
                name: self.revision[:length] if is_pinned else Unknown(f"${{{name}}}")
                for name, length in zip(revisions, (None, 7, 8), strict=True)
            },
        }

    def expanded(self, text: str) -> str:
        """With the build variables filled in. Any other variable becomes empty."""
        environment = {**self.environment, "$": "$"}
        values = {
            found[0]: environment.get(found[found.lastindex or 0], "") for found in _VARIABLE.finditer(text)
        }
        filled = _VARIABLE.sub(lambda found: values[found[0]], text)
        return Unknown(filled) if any(isinstance(value, Unknown) for value in values.values()) else filled


class Checkout(NamedTuple):
    """A source whose files are at hand."""

    source: Source
    """With the overrides from those files."""
    root: Path
    folder: Path

    @property
    def tool(self) -> Tool:
        stated = [tool for tool in Tool if self.source.settings.get(tool) is not None]
        if len(stated) > 1:
            cause = f"its source has settings for both {stated[0]} and {stated[1]}, which Argo CD refuses"
            raise UnavailableError(cause, "Remove one of the two.")
        if stated:
            return stated[0]
        if kustomization_in(str(self.folder)):
            return Tool.KUSTOMIZE
        return Tool.HELM if (self.folder / "Chart.yaml").is_file() else Tool.DIRECTORY


def all_sources(application: Manifest) -> list[Source]:
    """With the source hydrator, what is merged is the dry source, from which the synced branch is made."""
    spec = dig_map(application.body, "spec")
    places: list[FieldPath] = [("sources", index) for index in range(len(dig_list(spec, "sources")))]
    if dig_map(spec, "sourceHydrator"):
        places = [("sourceHydrator", "drySource")]
    return [Source(application, ("spec", *at), dig_map(spec, *at)) for at in places or [("source",)]]


def rendered_sources(application: Manifest) -> Iterator[Source]:
    """Among several, a source with neither a path nor a chart only lends its files to the others."""
    for source in all_sources(application):
        if not source.url:
            raise UnavailableError("its source has no repoURL", "Complete the Application.")
        if source.path or source.chart or source.place[1] != "sources":
            yield source


def folder_in(root: Path, source: Source) -> Path:
    folder = None if source.path.startswith("/") else inside(root, root / source.path)
    if folder is None:
        cause = f"its path {source.path} is absolute or leads out of the repository, which Argo CD refuses"
        raise UnavailableError(cause, "Give a path from the top of the repository.")
    return folder


def override_files(source: Source, folder: Path) -> list[Path]:
    name = id_of(source.application.body).name.replace("/", "")
    return [folder / ".argocd-source.yaml", folder / f".argocd-source-{name}.yaml"]


def checked_out(source: Source, repositories: Repositories) -> Checkout:
    root = repositories.folder_of(source.url, source.revision)
    folder = folder_in(root, source)
    if not folder.is_dir():
        cause = f"its path {source.path} does not exist, so Argo CD would report an error and sync nothing"
        raise UnavailableError(cause, "Correct the path, or remove the Application too.")
    settings = source.settings
    for file in override_files(source, folder):
        if inside(root, file) and file.is_file():
            for override in parse_documents(read_bytes(str(file)) or b"", str(file))[:1]:
                settings = apply_patch(settings, without(dig_map(override), *_NOT_OVERRIDDEN))
    return Checkout(source._replace(settings=settings), root, folder)
