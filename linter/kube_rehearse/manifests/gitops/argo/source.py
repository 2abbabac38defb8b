"""One source of an Argo CD Application: its override files, its type and its build environment."""

import os
import re
from typing import Any, Literal

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import kustomization_in, read_bytes
from kube_rehearse.manifests.kustomize.failures import BuildError
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import decode, documents_of
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.values import Json, Placeholder, dig_map, dig_text

SourceType = Literal["helm", "kustomize", "directory", "plugin"]

_TYPES: tuple[SourceType, ...] = ("kustomize", "helm", "directory", "plugin")
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|(\$|\w+))", re.ASCII)
_REVISIONS = ("ARGOCD_APP_REVISION", "ARGOCD_APP_REVISION_SHORT", "ARGOCD_APP_REVISION_SHORT_8")


def override_files(folder: str, application: Json) -> list[str]:
    """In the order in which they are merged. They need not exist."""
    names = (".argocd-source.yaml", f".argocd-source-{id_of(application).name}.yaml")
    return [os.path.normpath(os.path.join(folder, name)) for name in names]


def read_overrides(folder: str, application: Json) -> list[TextOrigin]:
    """Raises BuildError for a file that cannot be parsed."""
    origins = []
    for file in filter(os.path.isfile, override_files(folder, application)):
        for document in documents_of(decode(read_bytes(file) or b"")):
            origins.append(TextOrigin(file, None, document))
            if document.error:
                raise BuildError(problems.unreadable(origins[-1], document.error, DIALECTS["argocd"]))
            if document.parsed.value is not None:
                break
    return origins


def with_overrides(source: Json, folder: str, application: Json) -> Json:
    """With the `.argocd-source*.yaml` files of its folder merged in. Image Updater writes such files."""
    for origin in read_overrides(folder, application):
        source = _merged(
            source, {key: value for key, value in dig_map(origin.value).items() if key in _TYPES}
        )
    return source


def source_type(source: Json, folder: str) -> SourceType:
    """`source` has its overrides. A plugin that the repo server finds by itself cannot be seen from here."""
    if stated := next((name for name in _TYPES if isinstance(source.get(name), dict)), None):
        return stated
    if kustomization_in(folder):
        return "kustomize"
    return (
        "helm" if source.get("chart") or os.path.isfile(os.path.join(folder, "Chart.yaml")) else "directory"
    )


def expanded(text: str, application: Json, source: Json) -> str:
    """With the build environment filled in. The revision is not known, and stays a variable."""
    values = {
        "$": "$",
        "ARGOCD_APP_NAME": id_of(application).name,
        "ARGOCD_APP_NAMESPACE": dig_text(application, "spec", "destination", "namespace"),
        "ARGOCD_APP_PROJECT_NAME": dig_text(application, "spec", "project"),
        "ARGOCD_APP_SOURCE_REPO_URL": dig_text(source, "repoURL"),
        "ARGOCD_APP_SOURCE_PATH": dig_text(source, "path"),
        "ARGOCD_APP_SOURCE_TARGET_REVISION": dig_text(source, "targetRevision"),
        **{name: f"${{{name}}}" for name in _REVISIONS},
    }
    filled = _VARIABLE.sub(lambda match: values.get(match[1] or match[2], ""), text)
    return Placeholder(filled) if f"${{{_REVISIONS[0]}" in filled else filled


def _merged(value: Any, patch: Any) -> Any:
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    merged = dig_map(value) | {key: _merged(dig_map(value).get(key), item) for key, item in patch.items()}
    return {key: item for key, item in merged.items() if item is not None}
