"""Which fields a write changes, at the grain at which they are owned."""

from collections import defaultdict
from typing import Any, NamedTuple

from kube_rehearse.model.values import Json
from kube_rehearse.server.fields.sets import FieldSet, including_itself
from kube_rehearse.server.fields.shapes import is_granular_list, is_granular_mapping, item_keys
from kube_rehearse.server.merge.directives import field_schema, item_schema
from kube_rehearse.server.merge.go_json import same


class Comparison(NamedTuple):
    written: FieldSet
    """Added, or given another value."""
    removed: FieldSet


class _Repeated(list[Any]):
    """Items of a list that share one key. Together they are one value."""


def compare(old: Any, new: Any, schema: Json) -> Comparison:
    """Of two mappings, or two granular lists."""
    before, after = _parts(old, schema), _parts(new, schema)
    written = {key: _everything(after[key], _schema_at(key, schema)) for key in after if key not in before}
    removed = {key: _everything(before[key], _schema_at(key, schema)) for key in before if key not in after}
    for key, value in after.items():
        if key not in before or same(before[key], value):
            continue
        previous, inner = before[key], _schema_at(key, schema)
        if isinstance(previous, _Repeated) != isinstance(value, _Repeated):
            written[key], removed[key] = _everything(value, inner), _everything(previous, inner)
        elif _are_compared_by_parts(previous, value, inner):
            for into, part in zip((written, removed), compare(previous, value, inner), strict=True):
                into.update({key: part} if part else {})
        else:
            written[key] = {}
    return Comparison(written, removed)


def _are_compared_by_parts(old: Any, new: Any, schema: Json) -> bool:
    filled = old or new
    alike = old is None or new is None or type(old) is type(new)
    return bool(filled) and alike and _is_granular(filled, schema)


def _is_granular(value: Any, schema: Json) -> bool:
    if isinstance(value, dict):
        return is_granular_mapping(schema)
    return type(value) is list and is_granular_list(schema)


def _parts(value: Any, schema: Json) -> dict[str, Any]:
    if isinstance(value, dict):
        return {"f:" + name: item for name, item in value.items()}
    groups: dict[str, _Repeated] = defaultdict(_Repeated)
    for key, item in zip(item_keys(value or [], schema), value or [], strict=True):
        groups[key].append(item)
    return {key: group[0] if len(group) == 1 else group for key, group in groups.items()}


def _everything(value: Any, schema: Json) -> FieldSet:
    if not _is_granular(value, schema):
        return {}
    parts = _parts(value, schema).items()
    return including_itself({key: _everything(part, _schema_at(key, schema)) for key, part in parts})


def _schema_at(key: str, schema: Json) -> Json:
    return field_schema(schema, key[2:]) if key.startswith("f:") else item_schema(schema)
