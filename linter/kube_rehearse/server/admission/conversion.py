"""When the server must call a CRD's conversion webhook. There is no failure policy for it."""

from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig_list, dig_map
from kube_rehearse.server.admission.backends import Backends, Status, service_of
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.schemas import converts_by_webhook, storage_version


def conversion_service(crd: Json | None) -> ObjectId | None:
    if not converts_by_webhook(crd):
        return None
    return service_of(dig_map(crd, "spec", "conversion", "webhook", "clientConfig"))


def stored_versions(crd: Json | None) -> list[str]:
    return [str(version) for version in dig_list(crd, "status", "storedVersions")] or [storage_version(crd)]


def refuse_write(context: Context, backends: Backends) -> Refusal | None:
    wanted, storage = context.resource.version, storage_version(context.resource.crd)
    return _refuse(context, backends, f"from {wanted} to {storage}") if wanted != storage else None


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
