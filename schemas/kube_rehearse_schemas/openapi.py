"""The published OpenAPI schemas of the built-in kinds, in the same form as a CRD's.

They come from kubernetes-validate, which is read and never imported: its import alone takes 140 ms.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson

Schema = dict[str, Any]

OLDEST = (1, 25)
NEWEST = (1, 37)
OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"


def nearest_version(version: tuple[int, int] | None) -> tuple[int, int]:
    """The version whose schemas stand in for a server's."""
    return NEWEST if version is None else max(OLDEST, min(NEWEST, version))


@cache
def schema_of(version: tuple[int, int], api_version: str, kind: str) -> Schema | None:
    """A kind's schema, with no `$ref` left. A named type has its name in `x-type`; some hold themselves."""
    name = _names_by_kind(version).get((api_version, kind))
    return named_schema(version, name) if name else None


def published_kinds(version: tuple[int, int]) -> list[tuple[str, str]]:
    """Each API version and kind that has a schema, served or not."""
    return list(_names_by_kind(version))


def named_schema(version: tuple[int, int], name: str) -> Schema:
    return _resolve({"$ref": name}, _definitions(version), _resolved(version))


@cache
def _definitions(version: tuple[int, int]) -> dict[str, Schema]:
    package = find_spec("kubernetes_validate")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("kubernetes-validate, which holds the schemas, is not installed")
    folder = Path(package.origin).with_name("kubernetes-json-schema") / f"v{version[0]}.{version[1]}.0-local"
    definitions: dict[str, Schema] = orjson.loads((folder / "_definitions.json").read_bytes())["$defs"]
    return definitions


@cache
def _resolved(_version: tuple[int, int]) -> dict[str, Schema]:
    return {}


@cache
def _names_by_kind(version: tuple[int, int]) -> dict[tuple[str, str], str]:
    return {
        (f"{kind['group']}/{kind['version']}".lstrip("/"), kind["kind"]): name
        for name, schema in _definitions(version).items()
        for kind in schema.get("x-kubernetes-group-version-kind", ())
    }


def _resolve(node: Schema, definitions: dict[str, Schema], resolved: dict[str, Schema]) -> Schema:
    if "$ref" not in node:
        return _fill({}, node, definitions, resolved)
    name = node["$ref"].rpartition("/")[2]
    if name not in resolved:
        resolved[name] = {"x-type": name}
        _fill(resolved[name], definitions[name], definitions, resolved)
    markers = {key: value for key, value in node.items() if key.startswith("x-")}
    return {**resolved[name], **markers} if markers else resolved[name]


def _fill(
    schema: Schema, node: Schema, definitions: dict[str, Schema], resolved: dict[str, Schema]
) -> Schema:
    for key, value in node.items():
        if key == "properties":
            schema[key] = {name: _resolve(child, definitions, resolved) for name, child in value.items()}
        elif key in ("items", "additionalProperties"):
            schema[key] = _resolve(value, definitions, resolved)
        elif key == "type":
            schema[key] = value if isinstance(value, str) else value[0]
        elif key not in ("description", "oneOf"):
            schema[key] = value
    return schema
