"""Flux passes a built-in kind through its Go type before it sends it.

That drops unknown fields and most empty values, such as `volumeName: ""`, and adds the fields that Go always
writes. An object with a value of the wrong type is sent as it is written.
"""

from functools import cache
from typing import Any

from kube_rehearse.model.objects import API_SERVICE, CRD, RBAC_GROUP, KubeVersion, Resource
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Force, Refusal
from kube_rehearse.model.values import Json, Unknown, without
from kube_rehearse.server.builtin.scalars import scalar_for
from kube_rehearse.server.hints import unknown_field
from kube_rehearse_schemas import go_fields
from kube_rehearse_schemas.openapi import Schema, named_schema, schema_of

_SENT_AS_WRITTEN = (CRD, API_SERVICE, (RBAC_GROUP, "Role"), (RBAC_GROUP, "ClusterRole"))
_COMPILED_WITH = (1, 36)
"""The Kubernetes version whose types kustomize-controller 1.9 has."""


class _MisfitError(Exception):
    pass


def through_go_type(body: Json, resource: Resource, version: KubeVersion) -> tuple[Json, tuple[Refusal, ...]]:
    """What is sent, and the unknown fields that are dropped. `version` is the server's."""
    if not resource.is_builtin or resource.group_kind in _SENT_AS_WRITTEN:
        return body, ()
    sent, dropped = _round_trip(body, resource, version)
    # Flux may know a field that the server does not.
    if (
        dropped
        and version < _COMPILED_WITH
        and schema_of(_COMPILED_WITH, resource.api_version, resource.kind)
    ):
        sent, dropped = _round_trip(body, resource, _COMPILED_WITH)
    return sent, tuple(refusal._replace(force=Force.TOLERATED) for refusal in dropped)


def _round_trip(body: Json, resource: Resource, version: KubeVersion) -> tuple[Json, list[Refusal]]:
    schema = schema_of(version, resource.api_version, resource.kind)
    converter = _Converter(version)
    try:
        return without(converter.convert(body, schema or {}, ()), "status"), converter.dropped
    except _MisfitError:
        return body, []


class _Converter:
    def __init__(self, version: KubeVersion) -> None:
        self._version = version
        self.dropped: list[Refusal] = []

    def convert(self, value: Any, schema: Schema, path: FieldPath) -> Any:
        """Null stands for the type's zero value."""
        if isinstance(value, Unknown):
            return value
        if "properties" in schema:
            return self._struct(_shaped(value, dict), schema, path)
        if inner := schema.get("items"):
            return [self.convert(item, inner, (*path, n)) for n, item in enumerate(_shaped(value, list))]
        if inner := schema.get("additionalProperties"):
            return {
                key: self.convert(item, inner, (*path, key)) for key, item in _shaped(value, dict).items()
            }
        if (scalar := scalar_for(schema)) is None:
            return value
        if value is not None and scalar.read(value) is None:
            raise _MisfitError
        return scalar.zero if value is None else value

    def _struct(self, value: Json, schema: Schema, path: FieldPath) -> Json:
        properties, habits = schema["properties"], _habits(self._version, schema["x-type"])
        sent = {}
        for key, item in value.items():
            if key not in properties:
                self.dropped.append(unknown_field((*path, key), properties, len(self.dropped)))
            elif item is not None:
                item = self.convert(item, properties[key], (*path, key))
                if item or not _omits_empty(
                    properties[key], habits.get(key), key in schema.get("required", ())
                ):
                    sent[key] = item
        for key, habit in habits.items():
            if habit == go_fields.ALWAYS and key not in sent and key in properties:
                sent[key] = self.convert(None, properties[key], (*path, key))
        return sent


@cache
def _habits(version: KubeVersion, type_name: str) -> dict[str, str]:
    return go_fields.exceptions_of(type_name, named_schema(version, type_name))


def _omits_empty(schema: Schema, habit: str | None, is_required: bool) -> bool:
    if habit:
        return habit == go_fields.DROPPED
    if "items" in schema or "additionalProperties" in schema:
        return not is_required
    return (scalar := scalar_for(schema)) is not None and scalar.zero == ""


def _shaped(value: Any, shape: type) -> Any:
    if not isinstance(value, shape | None):
        raise _MisfitError
    return value or shape()
