"""When the server must call a CRD's conversion webhook. There is no failure policy for it."""

from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig, dig_map
from kube_rehearse.server.admission.backends import Backends, Status, service_of
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.schemas import (
    converts_by_webhook,
    storage_version,
    stored_versions,
    version_named,
)
from kube_rehearse.server.fields import entries


def conversion_service(crd: Json | None) -> ObjectId | None:
    if not converts_by_webhook(crd):
        return None
    return service_of(dig_map(crd, "spec", "conversion", "webhook", "clientConfig"))


def refuse_write(
    manager: str, new: Json, old: Json | None, context: Context, backends: Backends
) -> Refusal | None:
    crd = context.resource.crd
    wanted, storage = context.resource.version, storage_version(crd)
    if wanted != storage:
        return _refuse(context, backends, f"from {wanted} to {storage}")
    if not converts_by_webhook(crd) or all(
        entry[:2] != (manager, entries.APPLY) for entry in entries.read(new)
    ):
        return None
    # A server-side apply compares the object in each version that one of its managers wrote.
    for entry in entries.read(old):
        version = entry.api_version.rpartition("/")[2]
        if version != wanted and version_named(crd, version):
            return _refuse(context, backends, f"to {version}, in which {entry.manager} manages fields")
    return None


def failed_read(context: Context, initial: ClusterState) -> Refusal | None:
    """What reading the object from the cluster ran into, unless this apply changes its conversion."""
    crd, failures = context.resource.crd, context.state.failures
    if crd and dig(initial.get(id_of(crd)), "spec", "conversion") != dig(crd, "spec", "conversion"):
        return None
    return next((failures[scope] for scope in Scope(*context.id).widenings() if scope in failures), None)


def refuse_read(stored: Json, context: Context, backends: Backends) -> Refusal | None:
    wanted, versions = context.resource.version, stored_versions(context.resource.crd)
    others = " or ".join(version for version in versions if version != wanted)
    refusal = _refuse(context, backends, f"from {others} to {wanted}") if others else None
    if refusal and wanted in versions and stored.get("apiVersion") == context.resource.api_version:
        return refusal.only_if(f"the object may be stored as {wanted} already")
    return refusal


def _refuse(context: Context, backends: Backends, direction: str) -> Refusal | None:
    crd = context.resource.crd
    service = conversion_service(crd)
    if crd is None or service is None:
        return None
    status, why = backends.health(service)
    if status is Status.UNKNOWN:
        context.unchecked("whether their conversion webhook answers", context.id)
    if status in (Status.UP, Status.UNKNOWN):
        return None
    message = f"must be converted {direction}, and {why}"
    refusal = Refusal(Reason.CONVERSION_NOT_READY, ("apiVersion",), message, culprit=id_of(crd), new=service)
    return refusal if status is Status.DOWN else refusal.only_if("it is a race with the backend's start")
