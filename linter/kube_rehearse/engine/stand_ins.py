"""The kubectl apply that writes an object as a GitOps controller does."""

from dataclasses import replace
from typing import Any

from kube_rehearse.model.targets import ApplyOptions

_STAND_INS: dict[str, dict[str, Any]] = {
    "argocd": {"applier": "kubectl", "namespace": None},
    "flux": {
        "applier": "server-side",
        "namespace": None,
        "field_manager": "kustomize-controller",
        "force_conflicts": True,
    },
}


def for_part_of_the_input(options: ApplyOptions) -> ApplyOptions:
    """Options that write the objects given, which name their namespaces, and leave all others alone."""
    plain = replace(options, selector=None, prune=False, prune_all=False, prune_allowlist=())
    stand_in = _STAND_INS.get(options.applier)
    return replace(plain, force=False, **stand_in) if stand_in else plain
