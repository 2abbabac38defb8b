"""Hands an object to the model of its kind. The models of custom kinds are imported on first use."""

from kube_rehearse.model.objects import CRD, KubeVersion, Resource
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import kinds as builtin_kinds
from kube_rehearse.server.context import Context, KindModel, Outcome, Request
from kube_rehearse_schemas.openapi import schema_of


def is_plain(resource: Resource) -> bool:
    """Whether the kind is built in, and no CRD."""
    return resource.is_builtin and resource.kind != CRD[1]


def model_of(resource: Resource) -> KindModel:
    if resource.is_builtin and resource.kind != CRD[1]:
        return builtin_kinds
    from kube_rehearse.server.custom import definitions, resources

    return definitions if resource.group_kind == CRD else resources


def merge_schema(resource: Resource, version: KubeVersion) -> Json | None:
    if resource.is_builtin:
        return schema_of(version, resource.api_version, resource.kind)
    from kube_rehearse.server.custom import resources

    return resources.schema_of(resource)


def decode(
    model: KindModel, request: Request, merged: Json, old: Json | None, context: Context
) -> tuple[Json, Json | None, Json | None, list[Refusal]]:
    """The new object; the old one to compare it with; the old one for the checks; and the faults.

    The checks trust every type, and the server fills in defaults when it reads, too. A stored field that we
    cannot read, such as a newer server's, is not the manifest's fault.
    """
    new, faults = model.decode(merged, context)
    if old is None:
        return new, None, None, faults
    own = [fault for fault in faults if not _is_inherited(fault.path, merged, request.manifest, old)]
    if len(own) < len(faults):
        context.unchecked("fields of the stored object that do not fit our schema", context.id)
        stored = model.decode(old, context)[0]
        return new, stored, stored, own
    is_trusted = model is not builtin_kinds or old == new
    return new, old, old if is_trusted else model.decode(old, context)[0], own


def _is_inherited(path: FieldPath, merged: Json, manifest: Json, old: Json) -> bool:
    is_written, is_stored = (len(translate(path, merged, side)) == len(path) for side in (manifest, old))
    return is_stored and not is_written


def as_read(stored: Json, context: Context) -> Json | Outcome:
    """The object in the version that is asked for."""
    from kube_rehearse.server.custom import versions

    if (converted := versions.read_as(stored, context)) is not None:
        return converted
    why = f"the state has it as {stored.get('apiVersion')}, and only the cluster can convert that"
    return Outcome(Action.UNKNOWN, stored, why=why)


def as_stored(body: Json, context: Context) -> Json:
    if context.resource.crd is None:
        return body
    from kube_rehearse.server.custom import versions

    return versions.as_stored(body, context)
