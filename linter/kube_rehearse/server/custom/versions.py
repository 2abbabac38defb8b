"""Reading an object in another API version than the state holds it in."""

from kube_rehearse.model.values import Json, dig_maps, dig_text
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom import autoscalers
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.pruning import prune, shape
from kube_rehearse.server.custom.schemas import (
    converts_by_webhook,
    prunes,
    root_of,
    storage_version,
    version_named,
)


def read_as(stored: Json, context: Context) -> Json | None:
    """The object as a read in the context's version returns it; None if only the cluster can convert it."""
    resource = context.resource
    if resource.group_kind == autoscalers.AUTOSCALER:
        return autoscalers.convert(stored, resource.version, context.version)
    held_in = dig_text(stored, "apiVersion").rpartition("/")[2]
    if held_in != resource.version:
        if resource.crd is None or converts_by_webhook(resource.crd):
            return None
        stored = {**_as_read(stored, resource.crd, held_in), "apiVersion": resource.api_version}
    return _as_read(stored, resource.crd, resource.version) if resource.crd else stored


def as_stored(body: Json, context: Context) -> Json:
    """A valid custom resource as it reads after a trip through the storage version."""
    crd, version = context.resource.crd, context.resource.version
    if crd is None or version in _like_storage(crd) or converts_by_webhook(crd):
        return body
    return _as_read(_as_read(body, crd, storage_version(crd)), crd, version)


def _as_read(stored: Json, crd: Json, version: str) -> Json:
    """A read prunes by the version that it asks for, but takes its defaults from the storage version."""
    schema = root_of(version_named(crd, version))
    if not schema or not prunes(crd):
        return stored
    return shape(stored, schema)[0] if version in _like_storage(crd) else prune(stored, schema)


@per_schema
def _like_storage(crd: Json) -> set[str]:
    """The versions that have the storage version's schema."""
    schema = version_named(crd, storage_version(crd)).get("schema")
    return {dig_text(one, "name") for one in dig_maps(crd, "spec", "versions") if one.get("schema") == schema}
