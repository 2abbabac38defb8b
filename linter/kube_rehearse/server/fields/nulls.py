"""Nulls in a custom resource. Any other write drops them, but a server-side apply is refused for them."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.values import Json, dig, without
from kube_rehearse.server.merge.directives import field_schema, item_schema
from kube_rehearse_schemas.openapi import OBJECT_META

WRITTEN_NULL = "must not be null in a server-side apply; leave it out"
_EMPTIED = "becomes null, as the apply removes all that it held"


def refuse_nulls(merged: Json, manifest: Json, schema: Json) -> list[Refusal]:
    refusals = []
    for path in _forbidden_nulls(without(merged, "metadata", "status"), schema, ()):
        parent = dig(manifest, *translate(path[:-1], merged, manifest))
        if isinstance(parent, dict) and parent.get(path[-1], "") is None:
            refusals.append(Refusal(Reason.WRONG_TYPE, path, WRITTEN_NULL))
        else:
            refusals.append(Refusal(Reason.INVALID_AFTER_MERGE, path, _EMPTIED, cause=Cause.EMPTIED))
    return refusals


def _forbidden_nulls(value: Any, schema: Json, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, list) and (of_item := item_schema(schema)):
        for index, item in enumerate(value):
            yield from _forbidden_nulls(item, of_item, (*path, index))
    elif isinstance(value, dict):
        for name, item in value.items():
            of_field = field_schema(schema, name)
            if (
                item is None
                and "type" in of_field
                and not of_field.get("nullable")
                and "default" not in of_field
            ):
                yield (*path, name)
            elif isinstance(item, dict | list) and of_field.get("x-type") != OBJECT_META:
                yield from _forbidden_nulls(item, of_field, (*path, name))
