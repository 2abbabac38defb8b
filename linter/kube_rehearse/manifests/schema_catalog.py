"""CRDs made from a folder of JSON Schemas, laid out as for kubeconform. Only the kinds in use are read."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.objects import CRD, Resource
from kube_rehearse.model.values import Json, dig_map, without

_SCHEMA_NAME = re.compile(r"[_-]v\d+((alpha|beta)\d+)?\.json$")
_NAMES = (
    "{group}/{kind}_{version}.json",
    "{kind}-{group}-{version}.json",
    "{kind}_{group}_{version}.json",
    "{kind}-{label}-{version}.json",
    "{kind}_{label}_{version}.json",
    "{kind}_{version}.json",
)
_INT_OR_STRING = [{"type": "string"}, {"type": "integer"}]
_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}


def is_catalog(path: str) -> bool:
    """Judged by the first file that is named like a schema."""
    first = next((file for file in _json_files(path) if _SCHEMA_NAME.search(file.name)), None)
    return first is not None and "apiVersion" not in _read(first)


class SchemaCatalog:
    def __init__(self, folders: list[str]) -> None:
        self._folders = folders
        self.crd_for = cache(self._crd_for)

    def _crd_for(self, resource: Resource) -> Json | None:
        """A schema does not give the scope or the plural, so those stay as the resource has them."""
        group, kind, version = resource.group, resource.kind.lower(), resource.version
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", group + kind + version):
            return None
        parts = {"group": group, "label": group.partition(".")[0], "kind": kind, "version": version}
        files = (Path(folder, name.format(**parts)) for name in _NAMES for folder in self._folders)
        file = next(filter(os.path.isfile, files), None)
        return _crd(resource, _as_openapi(_read(file))) if file else None


def _json_files(path: str) -> Iterator[Path]:
    if os.path.isdir(path):
        yield from Path(path).glob("*.json")
        yield from Path(path).glob("*/*.json")


def _read(file: Path) -> Json:
    return dig_map(parse_documents(read_bytes(str(file)) or b"", str(file)), 0)


def _crd(resource: Resource, schema: Json) -> Json:
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
    }
    if "status" in dig_map(schema, "properties"):
        version["subresources"] = {"status": {}}
    spec = {
        "group": resource.group,
        "names": {"kind": resource.kind, "plural": resource.plural},
        "scope": "Namespaced" if resource.namespaced else "Cluster",
        "versions": [version],
        # How its versions convert is not known, so that is left to the cluster.
        "conversion": {"strategy": "Webhook"},
    }
    metadata = {"name": f"{resource.plural}.{resource.group}"}
    return {"apiVersion": f"{CRD[0]}/v1", "kind": CRD[1], "metadata": metadata, "spec": spec}


def _as_openapi(schema: Any) -> Json:
    """Undoes what openapi2jsonschema does to a CRD's schema. What a CRD cannot say allows anything."""
    if not isinstance(schema, dict) or "$ref" in schema or isinstance(schema.get("items"), list):
        return _ANYTHING
    if schema.get("oneOf") == _INT_OR_STRING:
        return {"x-kubernetes-int-or-string": True}
    result = without(schema, "$schema", "$id", "definitions", "additionalProperties")
    if isinstance(types := schema.get("type"), list):
        others = [name for name in types if name != "null"]
        if len(others) != 1:
            return _ANYTHING
        result["type"] = others[0]
    # It adds `additionalProperties: false` beside every key named `properties`, even to a map of properties.
    if fields := dig_map(schema, "properties"):
        result["properties"] = {name: _as_openapi(one) for name, one in fields.items() if one is not False}
    if schema.get("additionalProperties"):
        result["additionalProperties"] = _as_openapi(schema["additionalProperties"])
    if "items" in schema:
        result["items"] = _as_openapi(schema["items"])
    for keyword in {"allOf", "anyOf", "oneOf", "not"} & schema.keys():
        result[keyword] = _without_closing(schema[keyword])
    return result


def _without_closing(value: Any) -> Any:
    """In a branch, `additionalProperties: false` would refuse each field that the branch does not name."""
    if isinstance(value, dict):
        kept = (item for item in value.items() if item != ("additionalProperties", False))
        return {key: _without_closing(item) for key, item in kept}
    return list(map(_without_closing, value)) if isinstance(value, list) else value
