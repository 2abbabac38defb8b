"""What becomes of a field that is empty or missing, which its Go type decides and the schemas omit.

Most fields follow a convention: an empty string, list or map is dropped, and any other value is kept.
go_fields.json lists the exceptions. tests/server/builtin/derive_go_fields.py writes it.
"""

from functools import cache
from pathlib import Path

import orjson

from kube_rehearse_schemas.openapi import Schema

TABLE = Path(__file__).with_suffix(".json")

DROPPED = "dropped"
"""Zero or false is the same as not set."""
KEPT = "kept"
"""An empty string differs from not set."""
ALWAYS = "always"
"""When not set, the field is there with its type's empty value."""


def exceptions_of(type_name: str, schema: Schema) -> dict[str, str]:
    """A type newer than the servers that were asked is taken to be like its forerunner, or else usual."""
    if (known := _table().get(type_name)) is not None:
        return known
    package, _, name = type_name.rsplit(".", 2)
    for other, known in reversed(_table().items()):
        if other.startswith(f"{package}.") and other.endswith(f".{name}"):
            return known
    values = [key for key in schema.get("required", ()) if "properties" not in schema["properties"][key]]
    return dict.fromkeys((*values, "metadata", "spec", "status"), ALWAYS)


@cache
def _table() -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = orjson.loads(TABLE.read_bytes())
    return table
