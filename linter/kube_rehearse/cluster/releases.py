"""Finds and decodes the release records of Helm 2, 3 and 4."""

import binascii
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from kube_rehearse.cluster.tiller import decode_release
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, ObjectId, labels_of
from kube_rehearse.model.releases import LARGEST_RECORD, PAST_THE_LIMIT, ReleaseRecord
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text

_GZIP = b"\x1f\x8b\x08"
_TILLER_STATUSES = {"DELETED": "uninstalled", "DELETING": "uninstalling"}


class _Revision(NamedTuple):
    """A record whose manifests are still text."""

    record: ReleaseRecord
    manifest: str = ""
    hooks: tuple[str, ...] = ()


def is_record(object_id: ObjectId, body: Json) -> bool:
    """Helm finds its records by label alone."""
    if object_id.group_kind not in (SECRET, CONFIG_MAP):
        return False
    labels = labels_of(body)
    return labels.get("owner") == "helm" or labels.get("OWNER") == "TILLER"


def find_releases(state: ClusterState, *, every_manifest: bool = False) -> list[ReleaseRecord]:
    """Every record in the state, oldest first. Only the revisions that an upgrade reads get their objects."""
    histories: dict[tuple[bool, str, str], list[tuple[ReleaseRecord, Json]]] = defaultdict(list)
    for kind in (SECRET, CONFIG_MAP):
        for object_id, body in state.of_kind(kind).items():
            if is_record(object_id, body):
                record = _from_labels(object_id, body)
                histories[record.tiller, object_id.namespace or "", record.name].append((record, body))
    return [record for key in sorted(histories) for record in _decode_history(histories[key], every_manifest)]


def payload_of(body: Json) -> bytes:
    """The JSON or protobuf in a record's Secret or ConfigMap; ValueError if it cannot be had."""
    text = dig_text(body, "data", "release")
    if not text:
        raise ValueError("it has no data.release")
    try:
        data = binascii.a2b_base64(text)
        if body.get("kind") == "Secret":
            data = binascii.a2b_base64(data)
    except ValueError:
        raise ValueError("it is not base64") from None
    return _gunzip(data) if data.startswith(_GZIP) else data


def decode_tiller_record(body: Json) -> Json:
    """All that a Tiller ConfigMap or Secret holds, named as in `tiller.py`; ValueError if it is damaged."""
    return decode_release(payload_of(body))


def helm3_status(tiller_status: str) -> str:
    return _TILLER_STATUSES.get(tiller_status) or tiller_status.lower().replace("_", "-")


def _decode_history(stored: list[tuple[ReleaseRecord, Json]], every_manifest: bool) -> list[ReleaseRecord]:
    records: list[ReleaseRecord] = []
    seen_latest = seen_deployed = False
    for labelled, body in sorted(stored, key=lambda pair: pair[0].revision, reverse=True):
        try:
            record, manifest, hooks = (_open_tiller if labelled.tiller else _open_helm)(labelled, body)
            deployed = record.status == "deployed"
            if every_manifest or not seen_latest or (deployed and not seen_deployed):
                record = replace(record, objects=_parse([manifest]), hooks=_parse(hooks))
            seen_latest, seen_deployed = True, seen_deployed or deployed
        except ValueError as error:
            record = replace(labelled, damage=str(error))
        records.append(record)
    return records[::-1]


def _from_labels(object_id: ObjectId, body: Json) -> ReleaseRecord:
    labels = labels_of(body)
    tiller = labels.get("owner") != "helm"
    name, version, status = (
        dig_text(labels, key.upper() if tiller else key) for key in ("name", "version", "status")
    )
    revision = int(version) if version.isdecimal() and len(version) < 19 else 0
    status = helm3_status(status) if tiller else status
    return ReleaseRecord(object_id, tiller, name, object_id.namespace or "", revision, status or "unknown")


def _open_helm(labelled: ReleaseRecord, body: Json) -> _Revision:
    try:
        release = orjson.loads(payload_of(body))
    except orjson.JSONDecodeError:
        raise ValueError("it is not JSON") from None
    revision = _open(labelled, release, dig_text(release, "info", "status"))
    record = replace(
        revision.record,
        server_side=release.get("apply_method") == "ssa",
        values=dig_map(release, "config"),
        chart_values=dig_map(release, "chart", "values"),
    )
    return revision._replace(record=record)


def _open_tiller(labelled: ReleaseRecord, body: Json) -> _Revision:
    release = decode_tiller_record(body)
    return _open(labelled, release, helm3_status(dig_text(release, "info", "status", "code")))


def _open(labelled: ReleaseRecord, release: Any, status: str) -> _Revision:
    """Helm 2 and Helm 3 name these fields alike."""
    version = dig(release, "version")
    if not dig_text(release, "name") or not isinstance(release.get("manifest", ""), str):
        raise ValueError("it does not hold a release")
    chart = dig_map(release, "chart", "metadata")
    record = replace(
        labelled,
        name=labelled.name or release["name"],
        namespace=dig_text(release, "namespace") or labelled.namespace,
        revision=version if type(version) is int else labelled.revision,
        status=status or "unknown",
        chart="-".join(filter(None, (dig_text(chart, "name"), dig_text(chart, "version")))),
    )
    hooks = tuple(dig_text(hook, "manifest") for hook in dig_maps(release, "hooks"))
    return _Revision(record, release.get("manifest", ""), hooks)


def _parse(manifests: Iterable[str]) -> tuple[Json, ...]:
    from kube_rehearse.manifests.text import parse_documents

    try:
        documents = [document for text in manifests for document in parse_documents(text, "the record")]
    except CannotRunError:
        # The parser's own words may quote a Secret.
        raise ValueError("its stored manifest is not YAML") from None
    objects: list[Json] = []
    for document in documents:
        is_list = dig_text(document, "kind").endswith("List") and "items" in document
        objects += dig_maps(document, "items") if is_list else [document]
    return tuple(body for body in objects if dig_text(body, "apiVersion") and dig_text(body, "kind"))


def _gunzip(data: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    try:
        payload = stream.decompress(data, LARGEST_RECORD + 1)
    except zlib.error:
        raise ValueError("its gzip data is corrupt") from None
    if len(payload) > LARGEST_RECORD:
        raise ValueError(PAST_THE_LIMIT)
    if not stream.eof:
        raise ValueError("its gzip data is cut off")
    return payload
