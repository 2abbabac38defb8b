"""Resources inside a custom resource, which have a kind and metadata of their own."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig_map
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.metadata import check_metadata, decode_metadata
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.correlation import Place, places_with
from kube_rehearse.server.custom.schemas import EMBEDDED


def decode_embedded(body: Json, schema: Json, context: Context) -> tuple[Json, list[Refusal]]:
    refusals = []
    for place in _resources(Place((), schema, body)):
        if "metadata" in place.value:
            path = (*place.path, "metadata")
            metadata, faults = decode_metadata(place.value["metadata"] or {}, context, path)
            refusals += faults
            if metadata != place.value["metadata"]:
                body = _with_replaced(body, path, metadata)
    return body, refusals


def check_embedded(root: Place, context: Context) -> Iterator[Refusal]:
    for place in _resources(root):
        for field in ("apiVersion", "kind"):
            path, value = (*place.path, field), place.value.get(field)
            if not value:
                yield Refusal(Reason.REQUIRED, path, "is required")
            elif not isinstance(value, str):
                yield Refusal(Reason.WRONG_TYPE, path, "must be a string", new=value, wants_text=True)
            elif not isinstance(value, Unknown) and not _is_type_name(field, value):
                yield Refusal(Reason.INVALID, path, f"is not a valid {field}", new=value)
        named = {"metadata": {"name": "unnamed", **dig_map(place.value, "metadata")}}
        for refusal in check_metadata(named, None, context, formats.PATH_SEGMENT):
            yield refusal._replace(path=(*place.path, *refusal.path))


def _is_type_name(field: str, text: str) -> bool:
    return (
        formats.is_dns_label(text.lower()) and text[0].isalpha() if field == "kind" else text.count("/") < 2
    )


def _resources(root: Place) -> list[Place]:
    return [place for place in places_with(EMBEDDED, root) if place.path and isinstance(place.value, dict)]


def _with_replaced(value: Any, path: FieldPath, replacement: Any) -> Any:
    if not path:
        return replacement
    copy = value.copy()
    copy[path[0]] = _with_replaced(value[path[0]], path[1:], replacement)
    return copy
