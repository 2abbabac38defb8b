"""Field managers: which one the applier is, how it writes, and which others are controllers."""

from kube_rehearse.model.steps import Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.server.fields import entries

# People and deployment tools, which write once and do not write back.
_NOT_CONTROLLERS = (
    "kubectl",
    "helm",
    "argocd",
    "kustomize-controller",
    "before-first-apply",
    "ancient-changes",
    "terraform",
    "hashicorp",
    "pulumi",
    "kapp",
    "k9s",
    "openapi-generator",
)


def own_manager(options: ApplyOptions) -> str:
    return options.field_manager or options.profile.field_manager


def is_controller(manager: str, options: ApplyOptions) -> bool:
    return manager != own_manager(options) and not manager.lower().startswith(_NOT_CONTROLLERS)


def is_server_side(step: Step, options: ApplyOptions) -> bool:
    """Helm 4 and Argo CD can write either way, and the object's managed fields show which."""
    if options.profile.server_side is None:
        return (own_manager(options), entries.APPLY) in (entry[:2] for entry in entries.read(step.after))
    return options.profile.server_side
