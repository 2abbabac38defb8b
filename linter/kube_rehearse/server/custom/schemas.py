"""Reading a CRD's versions and their schemas."""

import re
from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.objects import Resource
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.server.custom.keywords import decode_schema
from kube_rehearse.server.custom.memo import per_schema

EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
MAP_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
RULES = "x-kubernetes-validations"
META_FIELDS = ("apiVersion", "kind", "metadata")
TYPES = ("array", "boolean", "integer", "number", "object", "string")

NO_SCHEMA: Json = {}

_PATH_STEP = lazy_pattern(r"\.([^.\[\]]+)|\['((?:[^'\\]|\\.)*)'\]")


def version_names(crd: Json | None) -> list[str]:
    return [dig_text(entry, "name") for entry in dig_maps(crd, "spec", "versions")]


def version_named(crd: Json | None, name: str) -> Json:
    return next((entry for entry in dig_maps(crd, "spec", "versions") if entry.get("name") == name), {})


def storage_version(crd: Json | None) -> str:
    stored = (entry for entry in dig_maps(crd, "spec", "versions") if entry.get("storage") is True)
    return dig_text(next(stored, None), "name")


def stored_versions(crd: Json | None) -> list[str]:
    """The storage version is among them even where the state has no status."""
    stored, current = [str(name) for name in dig_list(crd, "status", "storedVersions")], storage_version(crd)
    return stored if not current or current in stored else [*stored, current]


def root_of(version: Json) -> Json:
    """The version's schema, well formed whatever it came from; empty if it has none."""
    given = dig_map(version, "schema", "openAPIV3Schema")
    return _well_formed(given) if given else NO_SCHEMA


@per_schema
def _well_formed(schema: Json) -> Json:
    return decode_schema(schema)[0]


def version_of(resource: Resource) -> Json:
    return version_named(resource.crd, resource.version)


def has_status_subresource(version: Json) -> bool:
    return dig(version, "subresources", "status") is not None


def prunes(crd: Json | None) -> bool:
    """Only a CRD from the days of apiextensions.k8s.io/v1beta1 does not."""
    return dig(crd, "spec", "preserveUnknownFields") is not True


def converts_by_webhook(crd: Json | None) -> bool:
    return bool(dig(crd, "spec", "conversion", "strategy") == "Webhook")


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


def follow(schema: Json, json_path: str) -> tuple[FieldPath, Json] | None:
    """The field that a path such as `.spec['a.b']` names, and its schema; None if there is none."""
    path: list[str] = []
    position = 0
    while position < len(json_path):
        step = _PATH_STEP.match(json_path, position)
        if step is None:
            return None
        path.append(step[1] or re.sub(r"\\(.)", r"\1", step[2]))
        child = field_schema(schema, path[-1])
        if child is None:
            return None
        schema, position = child, step.end()
    return tuple(path), schema
