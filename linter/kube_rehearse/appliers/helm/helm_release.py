"""What a Flux HelmRelease asks of Helm."""

import hashlib

from kube_rehearse.model.appliers import HELM_CONTROLLER, HELM_RELEASE
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig, dig_map, dig_text

_LONGEST_RELEASE_NAME = 53
_HASH_LENGTH = 12
_REVISIONS_KEPT = 5
_UPGRADES_SERVER_SIDE = {"enabled": True, "disabled": False}


def apply_options(helm_release: Json, *, upgrading: bool = True) -> ApplyOptions:
    """The release, its namespaces and the deployer are the same for an install and an upgrade."""
    spec, home = dig_map(helm_release, "spec"), _namespace_of(helm_release)
    action = dig_map(spec, "upgrade" if upgrading else "install")
    target, account = dig_text(spec, "targetNamespace"), dig_text(spec, "serviceAccountName")
    name = id_of(helm_release).name
    return ApplyOptions(
        HELM_CONTROLLER.name,
        namespace=target or home,
        storage_namespace=dig_text(spec, "storageNamespace") or home,
        release=_shortened(dig_text(spec, "releaseName") or (f"{target}-{name}" if target else name)),
        deployer=f"system:serviceaccount:{home}:{account}" if account else None,
        create_namespace=bool(target) and dig(spec, "install", "createNamespace") is True,
        take_ownership=action.get("disableTakeOwnership") is not True,
        no_hooks=action.get("disableHooks") is True,
        wait=action.get("disableWait") is not True,
        wait_for_jobs=action.get("disableWaitForJobs") is not True,
        force=action.get("force") is True,
        cleanup_on_fail=action.get("cleanupOnFail") is True,
        history_max=kept if isinstance(kept := spec.get("maxHistory"), int) else _REVISIONS_KEPT,
        atomic=_remediates(action),
        helm_server_side=_UPGRADES_SERVER_SIDE.get(dig_text(action, "serverSideApply"))
        if upgrading
        else action.get("serverSideApply") is not False,
    )


def origin_labels(helm_release: Json) -> dict[str, str]:
    group = HELM_RELEASE[0]
    return {f"{group}/name": id_of(helm_release).name, f"{group}/namespace": _namespace_of(helm_release)}


def _namespace_of(helm_release: Json) -> str:
    return id_of(helm_release).namespace or "default"


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_RELEASE_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_HASH_LENGTH]
    return f"{name[: _LONGEST_RELEASE_NAME - _HASH_LENGTH - 1]}-{digest}"


def _remediates(action: Json) -> bool:
    """A failed release is undone before each retry, and after the last one if that is asked for."""
    remediation = dig_map(action, "remediation")
    asked = bool(remediation.get("retries")) or remediation.get("remediateLastFailure") is True
    return asked and dig_text(action, "strategy", "name") != "RetryOnFailure"
