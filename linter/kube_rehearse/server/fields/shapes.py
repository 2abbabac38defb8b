"""What a schema says of ownership: which values are owned whole, and what identifies a list's items."""

from typing import Any

from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json, dig, dig_list
from kube_rehearse.server.merge import go_json
from kube_rehearse.server.merge.directives import item_schema, merge_key_of, strategy_of
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse_schemas import go_fields

_RAW_EXTENSION = "io.k8s.apimachinery.pkg.runtime.RawExtension"
# The published schemas of built-in kinds leave out the defaults of list keys.
_KEY_DEFAULTS = {
    "io.k8s.api.core.v1.ContainerPort": {"protocol": "TCP"},
    "io.k8s.api.core.v1.ServicePort": {"protocol": "TCP"},
    "io.k8s.api.core.v1.LocalObjectReference": {"name": ""},
}
_ZEROS = {"string": "", "integer": 0}


def is_granular_mapping(schema: Json) -> bool:
    return schema.get("x-kubernetes-map-type") != "atomic" and schema.get("x-type") != _RAW_EXTENSION


def is_granular_list(schema: Json) -> bool:
    list_type = schema.get("x-kubernetes-list-type")
    return list_type in ("map", "set") if list_type else "merge" in strategy_of(schema)


def is_declared(schema: Json, name: str) -> bool:
    """Whether it is a field of a struct, as against a key of a map."""
    return name in schema.get("properties", ())


def blank(schema: Json) -> Json:
    """What a create is compared with: the fields that Go's zero value of a built-in type already has."""
    if "x-type" not in schema or "properties" not in schema:
        return {}
    properties = schema["properties"]
    structs = (name for name in _always_present(schema) if "properties" in properties[name])
    lists = (name for name in schema.get("required", ()) if properties[name].get("type") == "array")
    return {name: blank(properties[name]) for name in structs} | dict.fromkeys(lists)


def key_names(schema: Json) -> list[str]:
    """Empty for a set."""
    if "x-kubernetes-list-type" in schema:
        return [str(name) for name in dig_list(schema, "x-kubernetes-list-map-keys")]
    return [name] if (name := merge_key_of(schema)) else []


def item_keys(items: list[Any], schema: Json) -> list[str]:
    """Each item's key in a set of fields."""
    names = key_names(schema)
    defaults = None
    keys = []
    for index, item in enumerate(items):
        if item is None or (names and not isinstance(item, dict)):
            raise MergeError(
                Reason.WRONG_TYPE, "must be a mapping" if names else "must not be null", (index,)
            )
        if not names:
            keys.append("v:" + go_json.encode(item))
            continue
        key = {name: item[name] for name in names if name in item}
        if len(key) < len(names):
            defaults = _key_defaults(item_schema(schema), names) if defaults is None else defaults
            key = defaults | key
        if not key:
            raise MergeError(Reason.REQUIRED, "is required: it identifies the item", (index, names[0]))
        keys.append("k:" + go_json.encode(key))
    return keys


def _key_defaults(schema: Json, names: list[str]) -> Json:
    defaults = {name: dig(schema, "properties", name, "default") for name in names}
    if "x-type" in schema:
        zeros = (name for name in names if name in schema.get("required", ()))
        defaults |= {name: _ZEROS.get(schema["properties"][name].get("type")) for name in zeros}
        defaults |= _KEY_DEFAULTS.get(schema["x-type"], {})
    return {name: value for name, value in defaults.items() if value is not None}


def _always_present(schema: Json) -> list[str]:
    habits = go_fields.exceptions_of(schema["x-type"], schema)
    return [name for name in habits if habits[name] == go_fields.ALWAYS and name in schema["properties"]]
