"""A custom resource's values as CEL sees them: typed by the schema, with field names escaped."""

from base64 import b64decode
from functools import cache
from typing import Any

from kube_rehearse.model.values import Json, dig_map
from kube_rehearse.server.custom.formats import conforms, parse_duration, parse_time
from kube_rehearse.server.custom.schemas import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    NO_SCHEMA,
    field_schema,
    item_schema,
)

_RESERVED = frozenset(
    {"true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if"}
    | {"import", "let", "loop", "package", "namespace", "return", "var", "void", "while"}
)
_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "array": list,
    "boolean": bool,
    INT_OR_STRING: (int, float, str),
    "integer": (int, float),
    "number": (int, float),
    "object": dict,
    "string": str,
}
_ESCAPES = (("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__"))


def cel_value(value: Any, schema: Json, *, resource: bool = False, sort: bool = False) -> Any:
    """`sort` puts lists whose order has no meaning into one order. Raises ValueError where we cannot type."""
    if not _has_type(value, schema):
        raise ValueError("the value does not fit its schema")
    if isinstance(value, str):
        return _typed_text(str(value), schema.get("format"))
    if isinstance(value, dict):
        return _object(value, schema, resource=resource or EMBEDDED in schema, sort=sort)
    if isinstance(value, list):
        items = [cel_value(item, item_schema(schema), sort=sort) for item in value]
        return sorted(items, key=repr) if sort and schema.get(LIST_TYPE) in ("set", "map") else items
    if schema.get("type") == "number" and type(value) is int:
        return float(value)
    if schema.get("type") != "number" and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _has_type(value: Any, schema: Json) -> bool:
    """A ratcheted value need not."""
    if value is None:
        return "type" not in schema or "nullable" in schema
    kind = INT_OR_STRING if INT_OR_STRING in schema else schema.get("type", "")
    if isinstance(value, bool):
        return kind in ("boolean", "")
    return isinstance(value, _PYTHON_TYPES.get(kind, object))


def _object(value: Json, schema: Json, *, resource: bool, sort: bool) -> Json:
    if resource:
        metadata = dig_map(value, "metadata")
        value = {
            **value,
            "metadata": {key: metadata[key] for key in ("name", "generateName") if key in metadata},
        }
    has_fields = "properties" in schema
    result = {}
    for name in sorted(value, key=str) if sort else value:
        if value[name] is not None or not has_fields:
            converted = cel_value(value[name], field_schema(schema, name) or NO_SCHEMA, sort=sort)
            for spelling in _spellings(name) if has_fields else (str(name),):
                result[spelling] = converted
    return result


@cache
def _spellings(name: str) -> tuple[str, ...]:
    name = str(name)
    if name in _RESERVED:
        return name, f"__{name}__"
    for plain, escaped in _ESCAPES:
        name = name.replace(plain, escaped)
    return (name,)


def _typed_text(text: str, name: str | None) -> Any:
    if name in ("byte", "date", "date-time") and not conforms(text, name):
        raise ValueError("the text does not fit its format")
    if name == "byte":
        if "+" in text or "/" in text:
            raise ValueError("the server's CEL reads only the base64 of URLs")
        return b64decode(text)
    if name == "duration":
        from google.protobuf.duration_pb2 import Duration

        duration = Duration()
        duration.FromNanoseconds(parse_duration(text))
        return duration
    if name in ("date", "date-time"):
        from google.protobuf.timestamp_pb2 import Timestamp

        timestamp = Timestamp()
        timestamp.FromDatetime(parse_time(text))
        return timestamp
    return text
