"""Helm 2's release protobuf (the `hapi` messages), read into plain values."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.values import Json

_VARINT, _LENGTH_PREFIXED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}
_DEEPEST = 50

# Each message's fields from number 1 on, as `name`, `name:type` or `name:type[]`; `-` is an unused number.
_MESSAGES = {
    "Release": "name info:Info chart:Chart config:Config manifest hooks:Hook[] version:int namespace",
    "Info": "status:Status first_deployed:Time last_deployed:Time deleted:Time description",
    "Status": "code:Code - resources notes last_test_suite_run:TestSuite",
    "Chart": "metadata:Metadata templates:File[] dependencies:Chart[] values:Config files:File[]",
    "Metadata": "name home sources:text[] version description keywords:text[] maintainers:Maintainer[] "
    "engine icon apiVersion condition tags appVersion deprecated:bool tillerVersion annotations:Entry[] "
    "kubeVersion",
    "Maintainer": "name email url",
    "Entry": "key value",
    "Config": "raw",
    "File": "name data:bytes",
    "Hook": "name kind path manifest events:Event[] last_run:Time weight:int delete_policies:DeletePolicy[] "
    "delete_timeout:int",
    "TestSuite": "started_at:Time completed_at:Time results:TestRun[]",
    "TestRun": "name status:TestStatus info started_at:Time completed_at:Time",
    "Time": "seconds:int nanos:int",
}
_ENUMS = {
    "Code": "UNKNOWN DEPLOYED DELETED SUPERSEDED FAILED DELETING PENDING_INSTALL PENDING_UPGRADE "
    "PENDING_ROLLBACK",
    "Event": "UNKNOWN PRE_INSTALL POST_INSTALL PRE_DELETE POST_DELETE PRE_UPGRADE POST_UPGRADE PRE_ROLLBACK "
    "POST_ROLLBACK RELEASE_TEST_SUCCESS RELEASE_TEST_FAILURE CRD_INSTALL",
    "DeletePolicy": "SUCCEEDED FAILED BEFORE_HOOK_CREATION",
    "TestStatus": "UNKNOWN SUCCESS FAILURE RUNNING",
}
_FIELDS = {
    message: {
        number: field.partition(":")[::2] for number, field in enumerate(fields.split(), 1) if field != "-"
    }
    for message, fields in _MESSAGES.items()
}


def decode_release(payload: bytes) -> Json:
    """The whole Release message; ValueError if it is not one.

    Fields at their zero value are missing, as on the wire. Enums are given by name, and bytes stay bytes.
    """
    return _message(payload, "Release", 0)


def _message(data: bytes, message: str, depth: int) -> Json:
    if depth > _DEEPEST:
        raise ValueError("its charts are nested too deeply")
    decoded: Json = {}
    for number, raw in _wire_fields(data):
        if number not in _FIELDS[message]:
            continue
        name, kind = _FIELDS[message][number]
        if kind.endswith("[]"):
            kind = kind[:-2]
            items = _packed(raw) if kind in _ENUMS and isinstance(raw, bytes) else [raw]
            decoded.setdefault(name, []).extend(_value(item, kind, depth) for item in items)
        else:
            decoded[name] = _value(raw, kind, depth)
    return decoded


def _value(raw: int | bytes, kind: str, depth: int) -> Any:
    if isinstance(raw, int) != (kind in _ENUMS or kind in ("int", "bool")):
        raise ValueError("a protobuf field has the wrong type")
    if isinstance(raw, bytes):
        if kind in _MESSAGES:
            return _message(raw, kind, depth + 1)
        return raw if kind == "bytes" else raw.decode(errors="replace")
    if kind in _ENUMS:
        names = _ENUMS[kind].split()
        return names[raw] if raw < len(names) else "UNKNOWN"
    if kind == "bool":
        return bool(raw)
    return raw - (1 << 64) if raw >> 63 else raw


def _wire_fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        number, wire_type = tag >> 3, tag & 7
        if number == 0 or wire_type not in (_VARINT, _LENGTH_PREFIXED, *_FIXED_WIDTHS):
            raise ValueError("it is not a protobuf message")
        if wire_type == _VARINT:
            value, at = _varint(data, at)
            yield number, value
            continue
        size, at = _varint(data, at) if wire_type == _LENGTH_PREFIXED else (_FIXED_WIDTHS[wire_type], at)
        if at + size > len(data):
            raise ValueError("its protobuf is cut off")
        yield number, data[at : at + size]
        at += size


def _packed(data: bytes) -> list[int | bytes]:
    values: list[int | bytes] = []
    at = 0
    while at < len(data):
        value, at = _varint(data, at)
        values.append(value)
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value & ((1 << 64) - 1), at + index + 1
    raise ValueError("its protobuf is cut off")
