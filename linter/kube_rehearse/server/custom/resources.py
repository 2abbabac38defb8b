"""The model of custom resources, and of kinds whose schema we do not have."""

from collections.abc import Iterator

from kube_rehearse.model.objects import ObjectId, Resource
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_text, without
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.metadata import check_metadata, decode_metadata, prepare_metadata
from kube_rehearse.server.cel.allowance import TOO_COSTLY, OutOfTimeError, TooCostlyError, limited_time
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.cel_rules import check_rules
from kube_rehearse.server.custom.correlation import ABSENT, Place, keywords_within
from kube_rehearse.server.custom.embedded import check_embedded, decode_embedded
from kube_rehearse.server.custom.list_types import check_list_types
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.pruning import shape
from kube_rehearse.server.custom.schemas import EMBEDDED, has_status_subresource, prunes, root_of, version_of
from kube_rehearse.server.custom.values import check_values
from kube_rehearse.server.hints import unknown_field
from kube_rehearse_schemas.openapi import NEWEST, OBJECT_META, named_schema

RATCHETING_SINCE = (1, 30)


def schema_of(resource: Resource) -> Json | None:
    """The schema that server-side apply merges by."""
    schema = root_of(version_of(resource))
    return _merge_schema(schema) if schema else None


def decode(body: Json, context: Context, /) -> tuple[Json, list[Refusal]]:
    metadata, refusals = decode_metadata(body.get("metadata", {}), context)
    body = {**body, "metadata": metadata}
    schema = root_of(version_of(context.resource))
    if not schema:
        context.unchecked("the fields of kinds whose CRD is not known (--crds PATH reads it)", context.id)
    if not schema or not prunes(context.resource.crd):
        return body, refusals
    body, pruned = shape(body, schema)
    for field in pruned:
        refusals.append(unknown_field(field.path, dig_map(field.parent, "properties"), len(refusals)))
    body, faults = decode_embedded(body, schema, context)
    return body, refusals + faults


def prepare(new: Json, old: Json | None, context: Context, /) -> Json:
    new = prepare_metadata(new, old)
    # Nearly every kind that has a status keeps it in a subresource, so that is the guess without a CRD.
    if context.resource.crd and not has_status_subresource(version_of(context.resource)):
        return new
    return {**new, "status": old["status"]} if old and "status" in old else without(new, "status")


def validate(new: Json, old: Json | None, context: Context, /) -> list[Refusal]:
    if context.resource.crd is None:
        # An aggregated API has its own rules for names.
        return check_metadata(new, old, context, formats.PATH_SEGMENT)
    version = version_of(context.resource)
    root = Place((), root_of(version), new, ABSENT if old is None else old)
    refusals = check_metadata(new, old, context)
    return [*refusals, *check_content(root, context), *_check_replicas(new, version)]


def check_content(root: Place, context: Context) -> list[Refusal]:
    """All that a schema asks of a value, given the stored one if there is any."""
    timeouts = _timeouts_of(root.schema)
    try:
        if not timeouts:
            with limited_time():
                return _check_content(root, context)
    except OutOfTimeError:
        timeouts.append(context.id)
    except TooCostlyError:
        pass
    context.unchecked(TOO_COSTLY, context.id)
    return []


@per_schema
def _timeouts_of(_schema: Json) -> list[ObjectId]:
    """A schema that has used up its time is not tried again, or each further object would take as long."""
    return []


def _check_content(root: Place, context: Context) -> list[Refusal]:
    ratchet = root.old is not ABSENT and context.version >= RATCHETING_SINCE
    refusals = check_values(root, context.state.version, ratchet=ratchet)
    refusals += check_embedded(root, context)
    duplicates = list(check_list_types(root))
    if duplicates and not any(check_list_types(Place((), root.schema, root.old))):
        refusals += duplicates
    # Rules trust the schema's types, so what they would say of a misshapen value is noise.
    if not any(refusal.reason in (Reason.WRONG_TYPE, Reason.REQUIRED) for refusal in refusals):
        refusals += check_rules(root, lambda what: context.unchecked(what, context.id), ratchet=ratchet)
    return refusals


def _check_replicas(new: Json, version: Json) -> Iterator[Refusal]:
    for key in ("specReplicasPath", "statusReplicasPath"):
        path = tuple(dig_text(version, "subresources", "scale", key).split(".")[1:])
        replicas = dig(new, *path) if path else None
        if replicas is None or isinstance(replicas, Unknown):
            continue
        if not isinstance(replicas, int | float) or not 0 <= replicas < 1 << 31 or replicas % 1:
            yield Refusal(Reason.INVALID, path, "must be a count of replicas, from 0 up", new=replicas)


@per_schema
def _merge_schema(schema: Json) -> Json:
    return _with_object_meta(schema, resource=True)


def _with_object_meta(schema: Json, *, resource: bool = False) -> Json:
    if not resource and EMBEDDED not in keywords_within(schema):
        return schema
    result = dict(schema)
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            result[keyword] = _with_object_meta(schema[keyword])
    fields = {name: _with_object_meta(child) for name, child in schema.get("properties", {}).items()}
    if resource or EMBEDDED in schema:
        text = {"type": "string"}
        fields |= {"apiVersion": text, "kind": text, "metadata": named_schema(NEWEST, OBJECT_META)}
    return {**result, "properties": fields} if fields else result
