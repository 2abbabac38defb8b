"""A decoded Tiller record, as the release JSON and the Secret that Helm 3 stores."""

import base64
import gzip
import json
from datetime import UTC, datetime, timedelta

from kube_rehearse.cluster.releases import helm3_status
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.helm import Release
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text, without

_EVENTS = {"RELEASE_TEST_SUCCESS": "test", "RELEASE_TEST_FAILURE": "test"}
_DELETE_POLICIES = {
    "SUCCEEDED": "hook-succeeded",
    "FAILED": "hook-failed",
    "BEFORE_HOOK_CREATION": "before-hook-creation",
}
_TEST_PHASES = {"SUCCESS": "Succeeded", "FAILURE": "Failed", "RUNNING": "Running"}


def to_helm3(tiller: Json) -> Json:
    """ValueError if the record lacks what Helm 3 needs."""
    missing = [part for part in ("name", "namespace", "version", "info", "chart") if not tiller.get(part)]
    if missing:
        raise ValueError(f"it has no {missing[0]}")
    info = tiller["info"]
    test_runs = dig_maps(info, "status", "last_test_suite_run", "results")
    return {
        "name": tiller["name"],
        "namespace": tiller["namespace"],
        "version": tiller["version"],
        "info": {
            **_times(info, "first_deployed", "last_deployed", "deleted"),
            "description": dig_text(info, "description"),
            "status": helm3_status(dig_text(info, "status", "code") or "UNKNOWN"),
            "notes": dig_text(info, "status", "notes"),
        },
        "chart": _chart(tiller["chart"]),
        "config": _values(dig_text(tiller, "config", "raw")),
        "manifest": dig_text(tiller, "manifest"),
        "hooks": [_hook(hook, test_runs) for hook in dig_maps(tiller, "hooks")],
    }


def secret_for(record: Json) -> Json:
    release = Release(record["name"], record["namespace"])
    payload = gzip.compress(json.dumps(record, allow_nan=False).encode(), mtime=0)
    labels = {
        "owner": "helm",
        "name": release.name,
        "status": record["info"]["status"],
        "version": str(record["version"]),
    }
    name = release.record_name(record["version"])
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": release.namespace, "labels": labels},
        "type": "helm.sh/release.v1",
        "data": {"release": _base64(base64.b64encode(payload))},
    }


def _chart(chart: Json) -> Json:
    """Helm 3 stores no subcharts."""
    metadata = dig_map(chart, "metadata")
    annotations = {dig_text(e, "key"): dig_text(e, "value") for e in dig_maps(metadata, "annotations")}
    return {
        "metadata": {
            "apiVersion": "v1",
            **without(metadata, "engine", "tillerVersion"),
            "annotations": annotations,
            "type": "application",
        },
        "values": _values(dig_text(chart, "values", "raw")),
        **{
            part: [
                {"name": dig_text(f, "name"), "data": _base64(f.get("data", b""))}
                for f in dig_maps(chart, part)
            ]
            for part in ("templates", "files")
        },
    }


def _values(text: str) -> Json:
    try:
        values: object = next(iter(parse_documents(text, "values")), {})
    except CannotRunError:
        raise ValueError("its values are not YAML") from None
    if not isinstance(values, dict):
        raise ValueError("its values are not a map")
    return values


def _hook(hook: Json, test_runs: list[Json]) -> Json:
    events = (_EVENTS.get(event) or event.lower().replace("_", "-") for event in hook.get("events", ()))
    policies = hook.get("delete_policies", ())
    converted = {
        **{key: dig_text(hook, key) for key in ("name", "kind", "path", "manifest")},
        "events": list(dict.fromkeys(events)),
        "weight": hook.get("weight", 0),
        "delete_policies": [_DELETE_POLICIES[policy] for policy in policies if policy in _DELETE_POLICIES],
    }
    if run := next((run for run in test_runs if run.get("name") == hook.get("name")), None):
        phase = _TEST_PHASES.get(dig_text(run, "status"), "Unknown")
        converted["last_run"] = {**_times(run, "started_at", "completed_at"), "phase": phase}
    return converted


def _times(message: Json, *keys: str) -> dict[str, str]:
    return {key: _time(message[key]) for key in keys if message.get(key)}


def _time(timestamp: Json) -> str:
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=timestamp.get("seconds", 0))
    except OverflowError:
        raise ValueError("it has a time that is out of range") from None
    return f"{moment.isoformat().removesuffix('+00:00')}.{timestamp.get('nanos', 0) % 10**9:09}Z"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
