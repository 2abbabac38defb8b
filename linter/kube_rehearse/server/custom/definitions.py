"""The model of the CustomResourceDefinition kind."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.unknown_values import unknown_values
from kube_rehearse.model.values import (
    Json,
    dig,
    dig_list,
    dig_map,
    dig_maps,
    dig_text,
    holds_unknown,
    with_value,
    without,
)
from kube_rehearse.server.builtin import kinds as builtin_kinds
from kube_rehearse.server.builtin.metadata import check_metadata, prepare_metadata
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.definition_checks import check_definition
from kube_rehearse.server.custom.keywords import decode_schema
from kube_rehearse.server.custom.names import check_names, with_accepted_names
from kube_rehearse.server.custom.schemas import prunes, storage_version, stored_versions, version_named
from kube_rehearse.server.custom.structure import check_structure
from kube_rehearse.server.unknowns import NEEDS_UNKNOWN_VALUE

_SCHEMA = ("schema", "openAPIV3Schema")
_SERVICE = ("conversion", "webhook", "clientConfig", "service")


def decode(body: Json, context: Context, /) -> tuple[Json, list[Refusal]]:
    """Schemas are nearly all of a CRD, so they are decoded apart, and only if they have changed."""
    versions = dig_list(body, "spec", "versions")
    if versions:
        bare = [with_value(one, _SCHEMA, {}) if dig_map(one, *_SCHEMA) else one for one in versions]
        body = with_value(body, ("spec", "versions"), bare)
    decoded, refusals = builtin_kinds.decode(body, context)
    if not isinstance(decoded.get("spec"), dict):
        return decoded, refusals
    spec, stored = _with_defaults(decoded["spec"]), context.state.get(context.id)
    for index, version in enumerate(versions):
        if given := dig_map(version, *_SCHEMA):
            schema = dig_map(version_named(stored, dig_text(version, "name")), *_SCHEMA)
            if schema != given:
                schema, faults = decode_schema(given, _schema_path(index))
                refusals += faults
                if any(dig(schema, *path) != value for path, value in unknown_values(given)):
                    context.unchecked(NEEDS_UNKNOWN_VALUE, context.id)
            spec["versions"][index] = with_value(spec["versions"][index], _SCHEMA, schema)
    return {**decoded, "spec": spec}, refusals


def prepare(new: Json, old: Json | None, context: Context, /) -> Json:
    new = prepare_metadata(new, old)
    status = with_accepted_names(new, old, context.state)
    stored = stored_versions(old)
    if storage_version(new) not in stored:
        status = {**status, "storedVersions": [*stored, storage_version(new)]}
    elif old is not None and "status" not in old:
        return without(new, "status")
    return {**new, "status": status}


def validate(new: Json, old: Json | None, context: Context, /) -> list[Refusal]:
    refusals = check_metadata(new, old, context) + check_definition(new, old, context)
    for index, version in enumerate(dig_list(new, "spec", "versions")):
        schema = dig(version, *_SCHEMA)
        if isinstance(schema, dict) and prunes(new):
            before = dig(version_named(old, dig_text(version, "name")), *_SCHEMA)
            refusals += check_structure(schema, before, _schema_path(index), context)
    refusals += check_names(new, old, context.state)
    if old is not None:
        refusals += _check_stored_versions(new, old, context)
    return refusals


def _schema_path(index: int) -> FieldPath:
    return ("spec", "versions", index, *_SCHEMA)


def _with_defaults(spec: Json) -> Json:
    spec = {"conversion": {"strategy": "None"}, **spec}
    if not spec.get("preserveUnknownFields"):
        spec.pop("preserveUnknownFields", None)
    if kind := dig_text(spec, "names", "kind"):
        as_known = type(kind)  # what is made of an Unknown is unknown too
        spec["names"] = {
            "singular": as_known(kind.lower()),
            "listKind": as_known(f"{kind}List"),
            **spec["names"],
        }
    if isinstance(spec.get("versions"), list):
        spec["versions"] = [_without_zero_priorities(version) for version in spec["versions"]]
    if service := dig_map(spec, *_SERVICE):
        spec = with_value(spec, _SERVICE, {"port": 443, **service})
    elif dig(spec, "conversion", "webhook") == {}:
        spec["conversion"] = without(spec["conversion"], "webhook")
    return spec


def _without_zero_priorities(version: Any) -> Any:
    columns = dig_maps(version, "additionalPrinterColumns")
    if not any(column.get("priority") == 0 for column in columns):
        return version
    plain = [column if column.get("priority") else without(column, "priority") for column in columns]
    return {**version, "additionalPrinterColumns": plain}


def _check_stored_versions(new: Json, old: Json, context: Context) -> Iterator[Refusal]:
    kept = [dig(version, "name") for version in dig_list(new, "spec", "versions")]
    storage = storage_version(old)
    if not (kept and storage) or holds_unknown([storage, *kept]):
        return
    stored = stored_versions(old)
    for name in stored:
        if name not in kept:
            message = "must keep every version that is in status.storedVersions"
            yield Refusal(
                Reason.STORED_VERSION_REMOVED, ("spec", "versions"), message, stored, party=str(name)
            )
    history_known = context.state.basis is not Basis.BASE and dig_list(old, "status", "storedVersions")
    names = [version.get("name") for version in dig_maps(old, "spec", "versions")]
    if not history_known and any(name not in kept and name not in stored for name in names):
        context.unchecked("whether objects were once stored in a version that a CRD drops", context.id)
