"""The fields of a kind, from its published schema."""

from typing import NamedTuple

ITEM, KEY = "[]", "{}"
# The server sets the rest of metadata, or it names the object.
WRITABLE_METADATA = ("labels", "annotations", "finalizers", "ownerReferences")
NOT_WRITTEN = ("apiVersion", "kind", "status")
# An apply may not set these at all, so their parts are not walked.
CLOSED_TYPES = ("EphemeralContainer",)


class Hop(NamedTuple):
    """One step down a schema. The items of a list or map go by the name of the field that holds them."""

    part: str
    owner: str
    name: str
    schema: dict


def type_name(schema):
    return schema.get("x-type", "").rpartition(".")[2]


def children(hop):
    schema = hop.schema
    if "items" in schema:
        return [hop._replace(part=ITEM, schema=schema["items"])]
    if "additionalProperties" in schema:
        return [hop._replace(part=KEY, schema=schema["additionalProperties"])]
    names = WRITABLE_METADATA if type_name(schema) == "ObjectMeta" else schema.get("properties", {})
    if "x-kubernetes-group-version-kind" in schema:
        names = [name for name in names if name not in NOT_WRITTEN]
    return [Hop(name, type_name(schema), name, schema["properties"][name]) for name in names]


def fields_of(schema):
    """Every way down from the root, as hops. A type that holds itself is entered once."""

    def walk(field, hop):
        for child in children(hop):
            yield (*field, child)
            name = type_name(child.schema)
            if not name or name not in (*CLOSED_TYPES, *(type_name(above.schema) for above in field)):
                yield from walk((*field, child), child)

    return [field for field in walk((), Hop("", "", "", schema)) if name_of(field) != "metadata"]


def name_of(field):
    return "".join(hop.part if hop.part in (ITEM, KEY) else f".{hop.part}" for hop in field).lstrip(".")


def depth_in(body, field):
    """How many hops of the field the object already has."""
    if not field:
        return 0
    part = field[0].part
    if part == ITEM:
        below = body if isinstance(body, list) else []
    elif isinstance(body, dict):
        below = list(body.values()) if part == KEY else [body[part]] if part in body else []
    else:
        below = []
    return max((1 + depth_in(child, field[1:]) for child in below), default=0)
