"""Reading an object in another API version than the state holds it in."""

from kube_rehearse.model.values import Json, dig
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.pruning import shape
from kube_rehearse.server.custom.schemas import root_of, version_of


def read_as(stored: Json, context: Context) -> Json | None:
    """The object as a read in the context's version returns it; None if only the cluster can convert it."""
    resource = context.resource
    if stored.get("apiVersion") != resource.api_version:
        if resource.crd is None or dig(resource.crd, "spec", "conversion", "strategy") == "Webhook":
            return None
        stored = {**stored, "apiVersion": resource.api_version}
    schema = root_of(version_of(resource))
    return shape(stored, schema)[0] if schema else stored
