"""The model of custom resources, and of kinds whose schema we do not have."""

from difflib import get_close_matches

from kube_rehearse.model.objects import Resource
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig_map, without
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.pruning import Pruned, shape
from kube_rehearse.server.custom.schemas import has_status_subresource, root_of, version_of


def schema_of(resource: Resource) -> Json | None:
    return root_of(version_of(resource)) or None


def decode(body: Json, context: Context) -> tuple[Json, list[Refusal]]:
    schema = root_of(version_of(context.resource))
    if not schema:
        context.unchecked("the fields of kinds whose CRD is not known", context.id)
        return body, []
    shaped, pruned = shape(body, schema)
    return shaped, [_unknown_field(field) for field in pruned]


def prepare(new: Json, old: Json | None, context: Context) -> Json:
    if not has_status_subresource(version_of(context.resource)):
        return new
    return {**new, "status": old["status"]} if old and "status" in old else without(new, "status")


def validate(new: Json, old: Json | None, context: Context) -> list[Refusal]:
    context.unchecked("the values of custom resources", context.id)
    return []


def _unknown_field(field: Pruned) -> Refusal:
    close = get_close_matches(str(field.path[-1]), list(dig_map(field.parent, "properties")), 1)
    return Refusal(Reason.UNKNOWN_FIELD, field.path, "is not a known field", hint="".join(close))
