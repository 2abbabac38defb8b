"""What each applier is like. Code outside `appliers` asks the profile, and never compares names."""

from typing import NamedTuple

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import GroupKind

ARGO_APPLICATION = ("argoproj.io", "Application")
FLUX_KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")


class ApplierProfile(NamedTuple):
    name: str
    """As `--applier` takes it."""
    title: str
    """As a sentence names it."""
    field_manager: str
    on_failure: str
    """One sentence on what a refused write leaves behind."""
    dialect: str = "kubectl"
    """Whose way of reading files holds: a key of `manifests.dialects.DIALECTS`."""
    server_side: bool | None = False
    """None where the release or the application decides."""
    keeps_release: bool = False
    """It keeps Helm's release records, and deletes what the last one held and the new one drops."""
    retries: bool = False
    """A controller tries again, so a refusal that time heals does not last."""
    application_kind: GroupKind | None = None
    """The object that holds a controller's settings."""


KUBECTL = ApplierProfile(
    "kubectl",
    "kubectl",
    "kubectl-client-side-apply",
    "kubectl goes on after an error, so this apply would end half done.",
)
SERVER_SIDE = KUBECTL._replace(name="server-side", field_manager="kubectl", server_side=True)
HELM3 = ApplierProfile(
    "helm3",
    "Helm",
    "helm",
    "Helm keeps what it wrote before it stopped, and leaves the rest as it was.",
    dialect="helm",
    keeps_release=True,
)
HELM4 = HELM3._replace(name="helm4", server_side=None)
ARGO_CD = ApplierProfile(
    "argocd",
    "Argo CD",
    "argocd-controller",
    "Argo CD finishes the wave that fails and starts no other, so the sync would stop there.",
    dialect="argocd",
    server_side=None,
    retries=True,
    application_kind=ARGO_APPLICATION,
)
FLUX = ApplierProfile(
    "flux",
    "Flux",
    "kustomize-controller",
    "Flux applies nothing of a stage whose dry run fails, and nothing after it, so it would be stuck there.",
    dialect="flux",
    server_side=True,
    retries=True,
    application_kind=FLUX_KUSTOMIZATION,
)
HELM_CONTROLLER = HELM4._replace(
    name="helm-controller", field_manager="helm-controller", application_kind=HELM_RELEASE
)

PROFILES = {
    profile.name: profile for profile in (ARGO_CD, FLUX, HELM3, HELM4, HELM_CONTROLLER, KUBECTL, SERVER_SIDE)
}


def profile_named(name: str) -> ApplierProfile:
    if name not in PROFILES:
        raise CannotRunError(f"there is no applier {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
