"""The applications that a repository's files spell out, read as they are written and with nothing built."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kube_rehearse.following.paths import folder_of, lineage, literal_part
from kube_rehearse.following.trees import Tree
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION, HELM_RELEASE
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text

APPLICATION_SET = ("argoproj.io", "ApplicationSet")
FLUX_INSTANCE = ("fluxcd.controlplane.io", "FluxInstance")
SOURCE_GROUP = "source.toolkit.fluxcd.io"
GIT_REPOSITORY = (SOURCE_GROUP, "GitRepository")
OCI_REPOSITORY = (SOURCE_GROUP, "OCIRepository")
ARTIFACT_GENERATOR = ("source.extensions.fluxcd.io", "ArtifactGenerator")
APPLICATIONS_CHART = "argocd-apps"
"""It makes Applications of its values, and is a common way to bootstrap."""
ARGO_KINDS = (ARGO_APPLICATION, APPLICATION_SET)
FLUX_KINDS = (FLUX_KUSTOMIZATION, HELM_RELEASE, FLUX_INSTANCE)

_FLUX_GROUP = re.compile(r"fluxcd\.(?:controlplane\.)?io/v\d")
_KIND = re.compile(
    r"""kind["']?: *["']?(Application|ApplicationSet|Kustomization|FluxInstance|ArtifactGenerator"""
    r"|(?:Git|OCI|Helm)Repository|HelmChart|HelmRelease)\b"
)
_ONLY_OF_RELEASES = frozenset({"HelmRelease", "HelmRepository", "OCIRepository", "HelmChart"})
_DECLARED = (*ARGO_KINDS, *FLUX_KINDS, GIT_REPOSITORY, ARTIFACT_GENERATOR)


class Declaration(NamedTuple):
    file: str
    id: ObjectId
    manifest: Manifest


class SourcePath(NamedTuple):
    """A path that a declaration takes from a source."""

    declaration: Declaration
    url: str
    """Empty where the files do not show it."""
    path: str
    is_of_artifact: bool = False
    """The source is an OCIRepository, whose top may be any folder."""
    branch: str = ""


def names_applications(text: str) -> bool:
    """Whether the text may hold an application, or a source of one."""
    return _names_a_group(text) and _KIND.search(text) is not None


def may_lead_to_roots(text: str) -> bool:
    """A HelmRelease is a root only where there is no other, and most changes are to one."""
    return _names_a_group(text) and not _ONLY_OF_RELEASES.issuperset(_KIND.findall(text))


def _names_a_group(text: str) -> bool:
    return "argoproj.io/v1" in text or _FLUX_GROUP.search(text) is not None


def charts_of(tree: Tree) -> set[str]:
    return {folder_of(path) for path in tree.files if path.rpartition("/")[2] == "Chart.yaml"}


def declarations_of(tree: Tree) -> list[Declaration]:
    templates = {f"{chart}/templates".removeprefix("./") for chart in charts_of(tree)}
    files = tree.files_with(may_lead_to_roots).paths or tree.files_with(names_applications).paths
    return [
        Declaration(path, object_id, manifest)
        for path in sorted(files)
        if templates.isdisjoint(lineage(path))
        for manifest in read_text(tree.texts[path], str(tree.top / path), "kubectl").manifests
        if (object_id := id_of(manifest.body)).group_kind in _DECLARED
    ]


def source_paths(declarations: list[Declaration]) -> Iterator[SourcePath]:
    repositories = {
        one.id.name: dig_map(one.manifest.body, "spec")
        for one in declarations
        if one.id.group_kind == GIT_REPOSITORY
    }
    for one in declarations:
        spec = dig(one.manifest.body, "spec")
        if one.id.group_kind == FLUX_KUSTOMIZATION and not dig(spec, "path"):
            continue  # Most are patches, which would seem to apply the whole repository.
        if one.id.group_kind == FLUX_KUSTOMIZATION:
            is_of_artifact = dig(spec, "sourceRef", "kind") == OCI_REPOSITORY[1]
            git = {} if is_of_artifact else repositories.get(dig_text(spec, "sourceRef", "name"), {})
            path = literal_part(dig_text(spec, "path"))
            yield SourcePath(one, dig_text(git, "url"), path, is_of_artifact, branch_of(git))
        elif one.id.group_kind == ARTIFACT_GENERATOR:
            yield from _copied_by(one)
        elif one.id.group_kind != HELM_RELEASE:
            yield from _paths_in(one, spec, "")


def _copied_by(generator: Declaration) -> Iterator[SourcePath]:
    spec = dig(generator.manifest.body, "spec")
    kinds = {f"@{dig_text(source, 'alias')}": source.get("kind") for source in dig_maps(spec, "sources")}
    for artifact in dig_maps(spec, "artifacts"):
        for copy in dig_maps(artifact, "copy"):
            alias, _, path = dig_text(copy, "from").partition("/")
            yield SourcePath(generator, "", literal_part(path), kinds.get(alias) == OCI_REPOSITORY[1])


def branch_of(git_repository: Json) -> str:
    """Of its spec. Flux's own default is master."""
    name = dig_text(git_repository, "ref", "name").removeprefix("refs/heads/")
    return name or dig_text(git_repository, "ref", "branch") or "master"


def _paths_in(declaration: Declaration, value: Any, url: str) -> Iterator[SourcePath]:
    if isinstance(value, list):
        for item in value:
            yield from _paths_in(declaration, item, url)
    elif isinstance(value, dict):
        url = str(value.get("repoURL") or value.get("url") or url)
        path = value.get("path")
        # A path that is all template says nothing; the generator that fills it in does.
        if url and isinstance(path, str) and not path.startswith(("{{", "${")):
            yield SourcePath(declaration, url, literal_part(path), branch=dig_text(value, "targetRevision"))
        for key, item in value.items():
            if key not in ("helm", "kustomize", "plugin"):
                yield from _paths_in(declaration, item, url)
