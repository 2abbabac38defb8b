"""Argo CD's annotations for hooks and waves, and the Helm ones that it reads as such."""

import re

from kube_rehearse.appliers.gitops.metadata import listed
from kube_rehearse.model import helm
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.values import Json, dig_text

PRE_SYNC, SYNC, POST_SYNC, SYNC_FAIL = PHASES = ("PreSync", "Sync", "PostSync", "SyncFail")
BEFORE_CREATION, SUCCEEDED = "BeforeHookCreation", "HookSucceeded"

_HOOK = "argocd.argoproj.io/hook"
_HELM_PHASES = {
    "pre-install": PRE_SYNC,
    "pre-upgrade": PRE_SYNC,
    "post-install": POST_SYNC,
    "post-upgrade": POST_SYNC,
}
_POLICIES = {
    "before-hook-creation": BEFORE_CREATION,
    "hook-succeeded": SUCCEEDED,
    "hook-failed": "HookFailed",
}
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


def is_hook(body: Json) -> bool:
    """Also true of an object that no sync writes, such as a Helm test or one marked `Skip`."""
    annotations = annotations_of(body)
    return _HOOK in annotations or annotations.get(helm.HOOK, "crd-install") != "crd-install"


def phases_of(hook: Json) -> list[str]:
    named = {name for name in listed(hook, _HOOK) if name in (*PHASES, "Skip")}
    named = named or {_HELM_PHASES.get(event, "") for event in listed(hook, helm.HOOK)}
    return [phase for phase in PHASES if phase in named]


def delete_policies(hook: Json) -> set[str]:
    named = set(listed(hook, "argocd.argoproj.io/hook-delete-policy")) & set(_POLICIES.values())
    from_helm = {_POLICIES[name] for name in listed(hook, helm.HOOK_DELETE_POLICY) if name in _POLICIES}
    return named | from_helm or {BEFORE_CREATION}


def wave_of(body: Json) -> int:
    annotations = annotations_of(body)
    for key in ("argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"):
        if key in annotations and _INTEGER.fullmatch(text := dig_text(annotations, key)):
            return int(text)
    return 0
