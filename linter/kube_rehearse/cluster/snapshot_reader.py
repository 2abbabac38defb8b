"""Reads snapshot format 1, which snapshot.schema.json describes. It must open for ever."""

import re
from datetime import UTC, datetime
from typing import Any, TypeVar

from kube_rehearse.cluster.dumps import checked_id
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import KubeVersion, ObjectId, Resource
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.values import Json, Placeholder, Unknown, dig, dig_text

KIND = "RehearseSnapshot"
FORMAT = 1
FAILURE_CAUSES = {"conversion": Reason.CONVERSION_NOT_READY, "aggregation": Reason.API_UNAVAILABLE}
UNKNOWN_CLASSES: dict[str, type[Unknown]] = {"unknown": Unknown, "placeholders": Placeholder}

_T = TypeVar("_T")
_TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a mapping"}


class _ShapeError(Exception):
    pass


def state_from_snapshot(snapshot: Json, file: str) -> ClusterState:
    try:
        if (version := _field(snapshot, "format", int)) > FORMAT:
            raise CannotRunError(
                f"{file} is a snapshot of format {version}, and this kubectl-rehearse reads format {FORMAT}: "
                "upgrade it, or take the snapshot again"
            )
        if version != FORMAT:
            raise _ShapeError(f"there is no format {version}")
        state = _header(snapshot, file)
        state.releases = [_release(record) for record in _field(snapshot, "releases", list)]
        for number, entry in enumerate(_field(snapshot, "objects", list), 1):
            body = _body(entry)
            state.put(checked_id(body, file, number), body)
    except _ShapeError as error:
        raise CannotRunError(f"{file} is not a valid snapshot: {error}") from None
    return state


def _header(snapshot: Json, file: str) -> ClusterState:
    served = None if snapshot.get("served") is None else map(_resource, _field(snapshot, "served", list))
    return ClusterState(
        Basis.BASE if _field(snapshot, "fromBase", bool) else Basis.SNAPSHOT,
        f"snapshot {file}",
        complete=_field(snapshot, "complete", bool),
        covered={_scope(item) for item in _field(snapshot, "covered", list)},
        gaps={_scope(item): _field(item, "reason", str) for item in _field(snapshot, "gaps", list)},
        failures={_scope(item): _failure(item) for item in _field(snapshot, "failures", list)},
        version=_version(_optional_text(snapshot, "serverVersion")),
        served=None if served is None else {(it.api_version, it.kind): it for it in served},
        releases_known=_field(snapshot, "releasesKnown", bool),
        default_namespace=_field(snapshot, "defaultNamespace", str) or "default",
        taken_at=_time(_field(snapshot, "takenAt", str)),
    )


def _body(entry: Any) -> Json:
    """An entry's object. It is fresh from the parser, so its unknown values can be marked in place."""
    body: Json = _field(entry, "object", dict)
    if len(entry) == 1:
        return body
    for key, kind in UNKNOWN_CLASSES.items():
        for path in _field(entry, key, list) if key in entry else ():
            is_path = isinstance(path, list) and all(_is_path_part(part) for part in path)
            if not is_path or not isinstance(text := dig(body, *path), str):
                raise _ShapeError(f"a path under `{key}` does not lead to text")
            if kind is Placeholder and not Placeholder.VARIABLE.search(text):
                raise _ShapeError(f"a path under `{key}` leads to text with no ${{VAR}}")
            dig(body, *path[:-1])[path[-1]] = kind(text)
    return body


def _is_path_part(part: Any) -> bool:
    return type(part) is str or (type(part) is int and part >= 0)


def _release(record: Any) -> ReleaseRecord:
    return ReleaseRecord(
        stored_in=_object_id(_field(record, "storedIn", dict)),
        tiller=_field(record, "tiller", bool),
        name=_field(record, "name", str),
        namespace=_field(record, "namespace", str),
        revision=_field(record, "revision", int),
        status=_field(record, "status", str),
        server_side=_field(record, "serverSide", bool),
        chart=_field(record, "chart", str),
        objects=_manifests(_field(record, "manifest", list)),
        hooks=_manifests(_field(record, "hooks", list)),
        values={} if record.get("hasValues") is False else None,
        damage=_field(record, "damage", str),
    )


def _manifests(entries: list[Any]) -> tuple[Json, ...]:
    bodies = tuple(map(_body, entries))
    if not all(dig_text(body, "apiVersion") and dig_text(body, "kind") for body in bodies):
        raise _ShapeError("an object of a release lacks its apiVersion or kind")
    return bodies


def _failure(item: Json) -> Refusal:
    reason = FAILURE_CAUSES.get(_field(item, "cause", str))
    if reason is None:
        raise _ShapeError(f"`cause` must be {' or '.join(FAILURE_CAUSES)}")
    culprit = None if item.get("culprit") is None else _object_id(item["culprit"])
    refusal = Refusal(reason, ("apiVersion",), _field(item, "message", str), culprit=culprit)
    return refusal.only_if(caveat) if (caveat := _field(item, "caveat", str)) else refusal


def _resource(item: Any) -> Resource:
    group, _, version = _field(item, "apiVersion", str).rpartition("/")
    kind, plural = _field(item, "kind", str), _field(item, "plural", str)
    return Resource(group, version, kind, plural, _field(item, "namespaced", bool))


def _scope(item: Any) -> Scope:
    group, kind = _field(item, "group", str), _field(item, "kind", str)
    return Scope(group, kind, _optional_text(item, "namespace"), _optional_text(item, "name"))


def _object_id(item: Any) -> ObjectId:
    group, kind, namespace, _ = _scope(item)
    return ObjectId(group, kind, namespace, _field(item, "name", str))


def _version(text: str | None) -> KubeVersion | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})", text)):
        raise _ShapeError('`serverVersion` must be like "1.34"')
    return int(found[1]), int(found[2])


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise _ShapeError('`takenAt` must be like "2026-01-31T12:00:00Z"') from None


def _optional_text(mapping: Json, key: str) -> str | None:
    return None if mapping.get(key) is None else _field(mapping, key, str)


def _field(mapping: Any, key: str, kind: type[_T]) -> _T:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise _ShapeError(f"`{key}` is missing or is not {_TYPE_NAMES[kind]}")
    return value
