"""Reads an object as the server's Go types do, and fills in its defaults.

The result is what the server would send back, except that a field that it sends as null is left out.
A value of the wrong type is left out too, so later stages can trust every type, Unknown values aside.
Readers are built once per type, and a field's only when the field is first met.
"""

import marshal
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from kube_rehearse.model.objects import KubeVersion, metadata_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.values import Json, Unknown
from kube_rehearse.server.builtin import registry, scalars
from kube_rehearse.server.context import Context
from kube_rehearse.server.hints import unknown_field
from kube_rehearse.server.unknowns import unless_unknown
from kube_rehearse_schemas import go_fields
from kube_rehearse_schemas.openapi import Schema, named_schema

_FREE_FORM = ("JSON", "RawExtension", "FieldsV1", "PropsOrArray", "PropsOrBool", "PropsOrStringArray")
_TYPE_WORDS = {str: "a string", bool: "a boolean", list: "a list", dict: "a mapping"}
_ANY_TEXT = (scalars.STRING, scalars.INT_OR_STRING)
_OFTEN_REPEATED = ("Probe", "ResourceRequirements", "SecurityContext", "Affinity", "Lifecycle", "Strategy")
_OFTEN_REPEATED_LISTS = (".ContainerPort", ".ServicePort", ".VolumeMount", ".Toleration")
_MOST_REMEMBERED = 4096
_WITHOUT_REFERENCES = 2
_INT32_END = 2**31


@dataclass(slots=True, eq=False, repr=False)
class Decoding:
    faults: list[Refusal]
    context: Context | None = None
    stored: Json | None = None
    """The object that the cluster has. If it uses a gated field, the cluster has that gate on."""
    is_merged: bool = False
    """Whether the object comes from a patch, which the server converts without checking ranges."""
    special_cases: int = 0
    """How many values were read in a way that hangs on `stored` or `is_merged`."""


Trail = tuple[Any, ...]
"""A path as `(parent, key)`, or `()` for the root. It is cheaper to extend, and only faults need a path."""

Reader = Callable[[Any, Trail, Decoding], Any]
"""Gives None for a value that cannot be read."""


_Field = tuple[Reader, bool]
"""Its reader, and whether an empty value is kept."""


def decode_as(
    schema: Schema,
    body: Json,
    version: KubeVersion,
    stored: Json | None = None,
    path: FieldPath = (),
    context: Context | None = None,
) -> tuple[Json, list[Refusal]]:
    decoding = Decoding(
        [], context, stored, stored is not None or bool(metadata_of(body).get("managedFields"))
    )
    trail: Trail = ()
    for key in path:
        trail = trail, key
    return _struct(version, schema["x-type"]).read(body, trail, decoding) or {}, decoding.faults


def _path_of(trail: Trail) -> FieldPath:
    return (*_path_of(trail[0]), trail[1]) if trail else ()


def empty_value(schema: Schema, version: KubeVersion) -> Any:
    """Go's zero value of a type, with its defaults; None for a list, a map or a time."""
    if scalar := scalars.scalar_for(schema):
        return scalar.zero
    return _empty_struct(version, schema["x-type"]) if "properties" in schema else None


@cache
def _empty_struct(version: KubeVersion, name: str) -> Any:
    return _struct(version, name).read({}, (), Decoding([]))


class _Struct:
    def __init__(self, version: KubeVersion, name: str, kept_empty: tuple[str, ...] = ()) -> None:
        self._version = version
        self._properties: dict[str, Schema] = named_schema(version, name).get("properties", {})
        self._exceptions = go_fields.exceptions_of(name, named_schema(version, name))
        self._kept_empty = (*kept_empty, *(registry.lookup("KEPT_EMPTY", name) or ()))
        self._defaulter: registry.Defaulter | None = registry.lookup("DEFAULTERS", name)
        gated = registry.lookup("GATED", name) or {}
        self._gated_off = {key for key, first in gated.items() if version < first}
        self._fields: dict[str, _Field] = {}
        self._plain: dict[str, type] = {}
        """Of those fields, the ones that keep text or a small number as it is."""
        self._unset = self._unset_values(registry.lookup("DEFAULTS", name) or {})

    def read(self, value: Any, trail: Trail, decoding: Decoding) -> Any:
        if type(value) is not dict:
            return _mismatch(value, trail, decoding, "a mapping")
        plain = self._plain
        result = self._unset.copy()
        for key, item in value.items():
            is_a = type(item)
            if key in plain and is_a is plain[key] and (item if is_a is str else 0 < item < _INT32_END):
                result[key] = item
                continue
            field = self._fields.get(key) or self._first_met(key, item, trail, decoding)
            if field is None or item is None:
                continue
            read, keeps_empty = field
            item = read(item, (trail, key), decoding)
            if item or (keeps_empty and item is not None):
                result[key] = item
        if self._defaulter:
            unless_unknown(decoding.context, self._defaulter, result, self._version)
        return result

    def _first_met(self, key: str, item: Any, trail: Trail, decoding: Decoding) -> _Field | None:
        if key not in self._properties:
            decoding.faults.append(
                unknown_field(_path_of((trail, key)), self._properties, len(decoding.faults))
            )
            return None
        field = self._field(key)
        if key not in self._gated_off:
            self._fields[key] = field
            scalar = scalars.scalar_for(self._properties[key])
            if scalar in _ANY_TEXT or (scalar and type(scalar.zero) is int):
                self._plain[key] = str if scalar in _ANY_TEXT else int
            return field
        decoding.special_cases += 1
        if _has_key(decoding.stored, key):
            return field
        if item is not None:
            read, _ = field
            read(item, (trail, key), decoding)
        return None

    def _field(self, key: str) -> _Field:
        schema = self._properties[key]
        scalar = scalars.scalar_for(schema)
        if key in self._exceptions:
            keeps_empty = self._exceptions[key] == go_fields.KEPT
        elif scalar:
            keeps_empty = scalar.zero != ""
        else:
            keeps_empty = key in self._kept_empty or not (
                "items" in schema or "additionalProperties" in schema
            )
        if inner := tuple(kept.partition(".")[2] for kept in self._kept_empty if kept.startswith(f"{key}.")):
            return _Struct(self._version, schema["x-type"], inner).read, keeps_empty
        return _reader(schema, self._version), keeps_empty

    def _unset_values(self, defaults: Json) -> Json:
        always = (key for key, habit in self._exceptions.items() if habit == go_fields.ALWAYS)
        values = {
            key: empty_value(self._properties[key], self._version)
            for key in always
            if key in self._properties
        }
        for key, default in defaults.items():
            if key in self._properties and key not in self._gated_off:
                values[key] = _reader(self._properties[key], self._version)(default, (), Decoding([]))
        return {key: value for key, value in values.items() if value is not None}


@cache
def _struct(version: KubeVersion, name: str) -> _Struct:
    return _Struct(version, name)


def _plain_type(schema: Schema) -> type | None:
    """A type whose values need no reading."""
    return str if scalars.scalar_for(schema) in _ANY_TEXT else None


def _reader(schema: Schema, version: KubeVersion) -> Reader:
    name = schema.get("x-type", "")
    if scalar := scalars.scalar_for(schema):
        return _scalar_reader(scalar)
    if "items" in schema:
        item_name = schema["items"].get("x-type", "")
        is_repeated = item_name.endswith(_OFTEN_REPEATED_LISTS)
        return (
            _remembering(version, item_name, True) if is_repeated else _list_reader(schema["items"], version)
        )
    if "additionalProperties" in schema:
        return _map_reader(schema["additionalProperties"], version)
    if not name or name.endswith(_FREE_FORM):
        return lambda value, _trail, _decoding: value
    return _remembering(version, name) if name.endswith(_OFTEN_REPEATED) else _struct(version, name).read


@cache
def _remembering(version: KubeVersion, name: str, is_list: bool = False) -> Reader:
    """Workloads repeat one another's probes, resources and the like. Equal values give one shared result."""
    read_afresh = (
        _list_reader(named_schema(version, name), version) if is_list else _struct(version, name).read
    )
    results: dict[bytes | None, Any] = {}

    def read(value: Any, trail: Trail, decoding: Decoding) -> Any:
        if (result := results.get(key := _fingerprint(value))) is not None:
            return result
        before = len(decoding.faults), decoding.special_cases
        result = read_afresh(value, trail, decoding)
        if (
            key
            and before == (len(decoding.faults), decoding.special_cases)
            and len(results) < _MOST_REMEMBERED
        ):
            results[key] = result
        return result

    return read


@shortcut(gives_up=None)
def _fingerprint(value: Any) -> bytes | None:
    """Equal only for values that are the same in every type and order. None if one holds an Unknown."""
    try:
        return marshal.dumps(value, _WITHOUT_REFERENCES)
    except ValueError:
        return None


def _scalar_reader(scalar: scalars.Scalar) -> Reader:
    convert, expected, zero, has_format = scalar
    keeps_small_numbers = type(zero) is int

    def read(value: Any, trail: Trail, decoding: Decoding) -> Any:
        if keeps_small_numbers and type(value) is int and 0 <= value < _INT32_END:
            return value
        result = None if isinstance(value, Unknown) else convert(value)
        if result is None and scalar is scalars.INT32 and decoding.is_merged:
            decoding.special_cases += 1
            result = scalars.low_32_bits(value)
        if result is not None:
            return result
        wants_text = has_format if isinstance(value, str) else scalar in _ANY_TEXT
        return _mismatch(value, trail, decoding, expected, wants_text)

    return read


def _list_reader(schema: Schema, version: KubeVersion) -> Reader:
    plain, read_item = _plain_type(schema), _reader(schema, version)

    def read(value: Any, trail: Trail, decoding: Decoding) -> Any:
        if type(value) is not list:
            return _mismatch(value, trail, decoding, "a list")
        result: list[Any] = []
        for item in value:
            if type(item) is not plain and item is not None:
                item = read_item(item, (trail, len(result)), decoding)
            result.append(empty_value(schema, version) if item is None else item)
        return result

    return read


def _map_reader(schema: Schema, version: KubeVersion) -> Reader:
    plain, read_item = _plain_type(schema), _reader(schema, version)
    if scalars.scalar_for(schema) is scalars.QUANTITY:
        read_item = _scalar_reader(scalars.LISTED_QUANTITY)

    def read(value: Any, trail: Trail, decoding: Decoding) -> Any:
        if type(value) is not dict:
            return _mismatch(value, trail, decoding, "a mapping")
        result = value
        for key, item in value.items():
            if type(item) is not plain:
                if result is value:
                    result = dict(value)
                if item is not None:
                    item = read_item(item, (trail, key), decoding)
                result[key] = empty_value(schema, version) if item is None else item
        return result

    return read


def _mismatch(value: Any, trail: Trail, decoding: Decoding, expected: str, wants_text: bool = False) -> Any:
    if isinstance(value, Unknown):
        return value
    found = _TYPE_WORDS.get(type(value), "a number")
    is_bad_text = wants_text and isinstance(value, str)
    is_out_of_range = found == "a number" and "number" in expected
    message = f"must be {expected}" if is_bad_text or is_out_of_range else f"must be {expected}, not {found}"
    decoding.faults.append(
        Refusal(Reason.WRONG_TYPE, _path_of(trail), message, new=value, wants_text=wants_text)
    )
    return None


def _has_key(value: Any, key: str) -> bool:
    if isinstance(value, dict):
        return key in value or any(_has_key(item, key) for item in value.values())
    return isinstance(value, list) and any(_has_key(item, key) for item in value)
