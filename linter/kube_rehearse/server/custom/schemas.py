"""Reading a CRD's versions and their schemas."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.objects import Resource
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text

EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
MAP_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
PRESERVE = "x-kubernetes-preserve-unknown-fields"
RULES = "x-kubernetes-validations"
META_FIELDS = ("apiVersion", "kind", "metadata")

NO_SCHEMA: Json = {}


def version_named(crd: Json | None, name: str) -> Json:
    return next((entry for entry in dig_maps(crd, "spec", "versions") if entry.get("name") == name), {})


def storage_version(crd: Json | None) -> str:
    stored = (entry for entry in dig_maps(crd, "spec", "versions") if entry.get("storage") is True)
    return dig_text(next(stored, None), "name")


def root_of(version: Json) -> Json:
    """Empty if the version has no schema."""
    return dig_map(version, "schema", "openAPIV3Schema") or NO_SCHEMA


def version_of(resource: Resource) -> Json:
    return version_named(resource.crd, resource.version)


def has_status_subresource(version: Json) -> bool:
    return dig(version, "subresources", "status") is not None


def field_schema(schema: Json, name: str) -> Json | None:
    """None for a field that the schema does not know."""
    properties = schema.get("properties")
    if properties and name in properties:
        found: Json = properties[name]
        return found
    others = schema.get("additionalProperties")
    return others if others is None or isinstance(others, dict) else NO_SCHEMA


def item_schema(schema: Json) -> Json:
    items = schema.get("items")
    return items if isinstance(items, dict) else NO_SCHEMA


def children(schema: Json) -> Iterator[tuple[FieldPath, Json]]:
    """The schemas of the fields, map values or items, each with its path from this one."""
    for name, child in dig_map(schema, "properties").items():
        yield ("properties", name), child
    for keyword in ("additionalProperties", "items"):
        if isinstance(schema.get(keyword), dict):
            yield (keyword,), schema[keyword]


def map_key(item: Any, schema: Json) -> tuple[Any, ...] | None:
    """What identifies an item of a list of type `map`; None if it has nothing that can."""
    if not isinstance(item, dict):
        return None
    key = tuple(item.get(name) for name in dig_list(schema, MAP_KEYS))
    return None if any(isinstance(part, dict | list) for part in key) else key
