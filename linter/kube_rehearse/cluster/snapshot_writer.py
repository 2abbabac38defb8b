"""Writes snapshot format 1, which snapshot.schema.json describes."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import orjson

from kube_rehearse.cluster.masking import masked
from kube_rehearse.cluster.snapshot_reader import FAILURE_CAUSES, FORMAT, KIND, UNKNOWN_CLASSES
from kube_rehearse.cluster.transient import steadied
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.unknown_values import unknown_values
from kube_rehearse.model.values import Json, Placeholder, dig_maps, with_value

_READABLE = orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS


def snapshot_text(state: ClusterState, *, keep_checksums: bool) -> Iterator[bytes]:
    """The file in pieces. Objects get a line for each field, and the header one for each fact."""
    header = _header(state)
    header["releases"] = [_release(record, keep_checksums) for record in state.releases]
    yield orjson.dumps(header, option=orjson.OPT_INDENT_2).removesuffix(b"\n}") + b',\n  "objects": ['
    separator = b"\n    "
    for _, objects in sorted(state.kinds.items()):
        for object_id in sorted(objects, key=_order):
            entry = _entry(steadied(_named(object_id, objects[object_id])), keep_checksums)
            yield separator + orjson.dumps(entry, option=_READABLE).replace(b"\n", b"\n    ")
            separator = b",\n    "
    yield b"\n  ]\n}\n"


def _header(state: ClusterState) -> Json:
    resources = sorted((state.served or {}).items())
    served = [
        _line({"apiVersion": api_version, "kind": kind, "plural": it.plural, "namespaced": it.namespaced})
        for (api_version, kind), it in resources
    ]
    gaps, failures = state.gaps, state.failures
    return {
        "kind": KIND,
        "format": FORMAT,
        "takenAt": (state.taken_at or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "source": state.label,
        "serverVersion": "{}.{}".format(*state.version) if state.version else None,
        "defaultNamespace": state.default_namespace,
        "fromBase": state.basis is Basis.BASE,
        "complete": state.complete,
        "releasesKnown": state.releases_known,
        "covered": [_line(_where(scope)) for scope in sorted(state.covered, key=_order)],
        "gaps": [_line({**_where(scope), "reason": gaps[scope]}) for scope in sorted(gaps, key=_order)],
        "failures": [_line(_failure(scope, failures[scope])) for scope in sorted(failures, key=_order)],
        "served": None if state.served is None else served,
    }


def _failure(scope: Scope, refusal: Refusal) -> Json:
    cause = next(name for name, reason in FAILURE_CAUSES.items() if reason is refusal.reason)
    culprit = refusal.culprit and _where(refusal.culprit)
    details = {"cause": cause, "message": refusal.message, "caveat": refusal.caveat, "culprit": culprit}
    return {**_where(scope), **details}


def _release(record: ReleaseRecord, keep_checksums: bool) -> Json:
    return {
        "name": record.name,
        "namespace": record.namespace,
        "revision": record.revision,
        "status": record.status,
        "chart": record.chart,
        "tiller": record.tiller,
        "serverSide": record.server_side,
        "storedIn": _line(_where(record.stored_in)),
        "damage": record.damage,
        "hasValues": record.values != {},
        "manifest": [_entry(body, keep_checksums) for body in record.objects],
        "hooks": [_entry(body, keep_checksums) for body in record.hooks],
    }


def _named(object_id: ObjectId, body: Json) -> Json:
    """A rehearsed object with `generateName` has no name yet, and a snapshot's objects need one."""
    if body["metadata"].get("name"):
        return body
    return with_value(
        body, ("metadata", "name"), object_id.name or f"{body['metadata'].get('generateName')}*"
    )


def _entry(body: Json, keep_checksums: bool) -> Json:
    body = masked(body, keep_checksums=keep_checksums)
    entry: Json = {"object": body}
    if found := sorted(unknown_values(body), key=repr):
        for key, kind in UNKNOWN_CLASSES.items():
            if paths := [
                _line(path)
                for path, value in found
                if isinstance(value, Placeholder) == (kind is Placeholder)
            ]:
                entry[key] = paths
    if entries := dig_maps(body, "metadata", "managedFields"):
        entry["object"] = with_value(body, ("metadata", "managedFields"), [_line(item) for item in entries])
    return entry


def _where(scope: Scope | ObjectId) -> Json:
    return {key: value for key, value in scope._asdict().items() if value is not None}


def _order(scope: Scope | ObjectId) -> list[str]:
    return [part or "" for part in scope]


def _line(value: Any) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))
