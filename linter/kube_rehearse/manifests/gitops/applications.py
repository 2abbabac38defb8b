"""The Argo CD Applications or Flux Kustomizations that `--application` names."""

from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.load import load
from kube_rehearse.model.appliers import ARGO_APPLICATION, ARGO_CD, FLUX, FLUX_KUSTOMIZATION
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_map, dig_maps

APPLICATION_KINDS = {ARGO_CD.name: ARGO_APPLICATION, FLUX.name: FLUX_KUSTOMIZATION}


def manifests_at(path: str) -> list[Manifest]:
    """A kustomization is built, as overlays often give each cluster's applications their settings."""
    if kustomization_in(path):
        loaded = load(InputOptions(kustomize=path), FLUX.dialect)
    else:
        loaded = load(InputOptions(files=(path,), recursive=True), "kubectl")
    if (problem := loaded.first_error) and (problem.rule == "parse-error" or not loaded.manifests):
        raise CannotRunError(str(problem))
    return loaded.manifests


def applications_at(path: str, applier: str) -> list[Manifest]:
    kind = APPLICATION_KINDS[applier]
    return [manifest for manifest in manifests_at(path) if id_of(manifest.body).group_kind == kind]


def sources_of(application: Json | None) -> list[Json]:
    return dig_maps(application, "spec", "sources") or [dig_map(application, "spec", "source")]
