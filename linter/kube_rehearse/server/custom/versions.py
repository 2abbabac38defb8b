"""Reading an object in another API version than the state holds it in."""

from kube_rehearse.model.values import Json, dig_text
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom import autoscalers
from kube_rehearse.server.custom.pruning import shape
from kube_rehearse.server.custom.schemas import converts_by_webhook, prunes, root_of, version_named


def read_as(stored: Json, context: Context) -> Json | None:
    """The object as a read in the context's version returns it; None if only the cluster can convert it."""
    resource = context.resource
    if resource.group_kind == autoscalers.AUTOSCALER:
        return autoscalers.convert(stored, resource.version)
    held_in = dig_text(stored, "apiVersion").rpartition("/")[2]
    if held_in != resource.version:
        if resource.crd is None or converts_by_webhook(resource.crd):
            return None
        stored = {**_as_read(stored, resource.crd, held_in), "apiVersion": resource.api_version}
    return _as_read(stored, resource.crd, resource.version)


def _as_read(stored: Json, crd: Json | None, version: str) -> Json:
    schema = root_of(version_named(crd, version))
    return shape(stored, schema)[0] if schema and prunes(crd) else stored
