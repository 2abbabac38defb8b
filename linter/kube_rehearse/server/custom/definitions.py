"""The model of the CustomResourceDefinition kind."""

from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.schemas import storage_version


def decode(body: Json, context: Context) -> tuple[Json, list[Refusal]]:
    return {**body, "spec": {"conversion": {"strategy": "None"}, **dig_map(body, "spec")}}, []


def prepare(new: Json, old: Json | None, context: Context) -> Json:
    status = dig_map(old, "status") or {"conditions": [{"type": "Established", "status": "True"}]}
    stored = dig_list(status, "storedVersions")
    if storage_version(new) not in stored:
        status = {**status, "storedVersions": [*stored, storage_version(new)]}
    return {**new, "status": status}


def validate(new: Json, old: Json | None, context: Context) -> list[Refusal]:
    stored = dig_list(old, "status", "storedVersions")
    names = [version.get("name") for version in dig_maps(new, "spec", "versions")]
    message = "must keep every version in status.storedVersions"
    return [
        Refusal(Reason.STORED_VERSION_REMOVED, ("spec", "versions"), message, old=stored, party=name)
        for name in stored
        if name not in names
    ]
