"""From values to sets of fields and back."""

from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json
from kube_rehearse.server.fields.sets import FieldSet, Member, including_itself, is_member
from kube_rehearse.server.fields.shapes import (
    is_declared,
    is_granular_list,
    is_granular_mapping,
    item_keys,
    key_names,
)
from kube_rehearse.server.merge.directives import field_schema, item_schema
from kube_rehearse.server.merge.errors import MergeError


def fields_of(mapping: Json, schema: Json, *, unique: bool = False) -> FieldSet:
    """What applying the mapping would own. With `unique`, a repeated list key is refused."""
    fields: FieldSet = {}
    for name, value in mapping.items():
        if not isinstance(value, dict | list):
            fields["f:" + name] = {}
            continue
        try:
            children = _children(value, field_schema(schema, name), unique)
        except MergeError as error:
            raise error.inside(name) from None
        if children is None or value == {} or not is_declared(schema, name):
            fields["f:" + name] = including_itself(children or {})
        elif children:
            fields["f:" + name] = children
    return fields


def _children(value: Any, schema: Json, unique: bool) -> FieldSet | None:
    """None for a value that is owned whole."""
    if isinstance(value, dict):
        granular = is_granular_mapping(schema)
        inside = fields_of(value, schema, unique=unique) if granular or unique else None
        return inside if granular else None
    if not isinstance(value, list):
        return None
    if not is_granular_list(schema):
        # Nothing inside is owned, but the server still checks the keys of the lists in there.
        if unique and "properties" in item_schema(schema):
            for index, item in enumerate(value):
                _item_children(index, item, schema, unique)
        return None
    keys = item_keys(value, schema)
    fields: FieldSet = {}
    for index, (key, item) in enumerate(zip(keys, value, strict=True)):
        if key in fields and unique:
            what = " and ".join(key_names(schema)) or "value"
            message = f"has the same {what} as an earlier item, which server-side apply refuses"
            raise MergeError(Reason.INVALID, message, (index,))
        children = None if key in fields else _item_children(index, item, schema, unique)
        fields[key] = including_itself(children or {})
    return fields


def _item_children(index: int, item: Any, schema: Json, unique: bool) -> FieldSet | None:
    try:
        return _children(item, item_schema(schema), unique)
    except MergeError as error:
        raise error.inside(index) from None


def with_structs(fields: FieldSet, schema: Json) -> FieldSet:
    """The set, with each declared field that leads to a member made a member too."""
    widened = {}
    for key, node in fields.items():
        if node and key.startswith("f:"):
            node = with_structs(node, field_schema(schema, key[2:]))
            widened[key] = including_itself(node) if is_declared(schema, key[2:]) else node
        else:
            widened[key] = node and with_structs(node, item_schema(schema))
    return widened


def fitted(fields: FieldSet, schema: Json) -> FieldSet:
    """The set under today's schema: owning part of what has since become atomic is owning all of it."""
    atomic = (
        not is_granular_list(schema) if schema.get("type") == "array" else not is_granular_mapping(schema)
    )
    if atomic:
        return {}
    return {
        key: node and fitted(node, field_schema(schema, key[2:]) if key[:2] == "f:" else item_schema(schema))
        for key, node in fields.items()
    }


def remove(value: Any, fields: FieldSet, schema: Json) -> Any:
    """The value less the members of the set. A mapping or list with nothing left is null."""
    if isinstance(value, dict):
        keyed = [("f:" + name, item, field_schema(schema, name)) for name, item in value.items()]
    elif isinstance(value, list) and is_granular_list(schema):
        keyed = [
            (key, item, item_schema(schema))
            for key, item in zip(item_keys(value, schema), value, strict=True)
        ]
    else:
        return value
    kept = [
        (key, remove(item, fields[key], of_item) if key in fields else item)
        for key, item, of_item in keyed
        if key not in fields or not is_member(fields[key])
    ]
    return (
        {key[2:]: item for key, item in kept} if isinstance(value, dict) else [item for _, item in kept]
    ) or None


class Locator:
    """Finds members of a set in one object. Each list is indexed once, however many members lie in it."""

    def __init__(self, body: Json, schema: Json) -> None:
        self._body, self._schema = body, schema
        self._indexes: dict[FieldPath, dict[str, int]] = {}

    def find(self, member: Member) -> tuple[FieldPath, Any]:
        """The member's path and value; or else its nearest ancestor's path, and None."""
        value: Any = self._body
        schema = self._schema
        path: FieldPath = ()
        for key in member:
            if isinstance(value, dict) and key[2:] in value:
                path, value, schema = (*path, key[2:]), value[key[2:]], field_schema(schema, key[2:])
                continue
            if isinstance(value, list) and path not in self._indexes:
                self._indexes[path] = {key: index for index, key in enumerate(item_keys(value, schema))}
            index = self._indexes.get(path, {}).get(key)
            if index is None:
                return path, None
            path, value, schema = (*path, index), value[index], item_schema(schema)
        return path, value
