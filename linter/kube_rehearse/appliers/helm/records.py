"""The release record: whether the last one lets Helm start, and whether the new one can be stored."""

import base64
import json
import re
import zlib

import orjson

from kube_rehearse.appliers.helm.parts import Parts
from kube_rehearse.appliers.helm.run import Run
from kube_rehearse.model.helm import LARGEST_STORED_RECORD
from kube_rehearse.model.objects import NAMESPACE, SECRET, ObjectId, Resource, labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig_text
from kube_rehearse.server.context import Outcome, Request

_SECRETS = Resource("", "v1", "Secret", "secrets", namespaced=True)
# We compress the objects as JSON and Helm compresses their text, so the sizes differ a little.
_MARGIN = 1.05


def check_history(run: Run) -> None:
    history = run.history
    latest = history.latest
    _check_command(run)
    if latest and latest.status.startswith("pending"):
        _block(run, latest, f"is {latest.status}, so Helm takes another operation to be in progress")
    elif latest and history.is_upgrade and history.base is None:
        _block(run, latest, f"is {latest.status}, and no revision is deployed")
    for record in history.damaged:
        if record.revision == history.next_revision:
            _block(run, record, f"cannot be decoded ({record.damage}), and the new record needs its name")


def _check_command(run: Run) -> None:
    """`helm install` needs a free name, and `helm upgrade` a release, unless it has --install."""
    command, latest = run.options.helm_command, run.history.latest
    if command == "upgrade" and run.records_known and not run.history.is_upgrade:
        verb, message = "upgrade", f"release {run.release} is not installed, and the upgrade lacks --install"
    elif command.startswith("install") and latest and not may_replace(command, latest):
        verb, message = "install", f"release {run.release} exists, so `helm install` refuses its name"
    else:
        return
    refusal = Refusal(Reason.RELEASE_BLOCKED, (), message, party=str(run.release), hint=verb)
    if run.server.state.basis is Basis.BASE:
        refusal = refusal.only_if("the base revision only suggests which releases the cluster has")
    run.refuse(refusal, f"it refuses to {verb} the release")


def may_replace(command: str, latest: ReleaseRecord) -> bool:
    return command == "install --replace" and latest.status in ("uninstalled", "failed")


def _block(run: Run, record: ReleaseRecord, clause: str) -> None:
    message = f"revision {record.revision} of release {run.release} {clause}"
    refusal = Refusal(Reason.RELEASE_BLOCKED, (), message, culprit=record.stored_in, party=str(run.release))
    run.refuse(refusal, "the release is blocked")


def open_record(run: Run, parts: Parts) -> bool:
    """Helm stores a pending record before its first hook. False if it does not get that far."""
    if run.server.accepts_all:
        return True
    record_id = _record_id(run)
    if too_large := _size_refusal(run, parts, record_id):
        if too_large.force is Force.CERTAIN:
            run.add(Step(record_id, "v1", Action.REJECT, why="the release record is too large"))
        run.refuse(too_large, "the release record is too large")
    if run.upgrading and run.options.history_max > 0 and not run.stopped_because:
        _make_room(run)
    if record_id.group_kind == SECRET and run.server.state.get(record_id) is None:
        _send(run, record_id)
    return not run.stopped_because


def _make_room(run: Run) -> None:
    """The oldest records go first, but never the deployed one. That may be what lets a quota take the new."""
    records = run.history.readable
    spare = [record for record in records if record.status != "deployed" or record is not run.history.base]
    run.server.delete_releases(spare[: max(0, len(records) - run.options.history_max + 1)])


def close_record(run: Run, parts: Parts) -> None:
    failed = bool(run.stopped_because)
    record = ReleaseRecord(
        stored_in=_record_id(run),
        tiller=False,
        name=run.release.name,
        namespace=run.release.namespace,
        revision=run.history.next_revision,
        status="failed" if failed else "deployed",
        server_side=run.server_side,
        chart=_chart_label(parts),
        objects=tuple(map(run.body_of, parts.templates)),
        hooks=tuple(map(run.body_of, parts.hooks)),
    )
    superseded = run.history.base if run.upgrading and not failed else None
    run.server.store_release(record, supersedes=superseded)


def _chart_label(parts: Parts) -> str:
    """The chart's name, with its version if an object's label gives it. A subchart has labels of its own."""
    name = parts.chart_name
    labels = (dig_text(labels_of(manifest.body), "helm.sh/chart") for manifest in parts.templates)
    return next((label for label in labels if is_chart_named(label, name)), name)


def is_chart_named(label: str, name: str) -> bool:
    return re.fullmatch(rf"{re.escape(name)}(-v?\d.*)?", label) is not None


def _record_id(run: Run) -> ObjectId:
    latest = run.history.latest
    store = latest.stored_in.group_kind if latest else SECRET
    name = run.release.record_name(run.history.next_revision)
    return ObjectId(*store, run.release.records_namespace, name)


def _send(run: Run, record_id: ObjectId) -> None:
    """The record is a Secret like any other: it needs its Namespace, and webhooks see it."""
    labels = {
        "owner": "helm",
        "name": run.release.name,
        "status": "pending-upgrade" if run.upgrading else "pending-install",
        "version": str(run.history.next_revision),
    }
    metadata = {"name": record_id.name, "namespace": record_id.namespace, "labels": labels}
    body = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "helm.sh/release.v1"}
    outcome = run.server.create(Request(_SECRETS, record_id, body, run.manager, dry_run=True), body)
    if outcome.action is not Action.REJECT:
        run.server.count_toward_quotas(record_id, body)
    if not outcome.refusals:
        return
    step = Step(record_id, "v1", outcome.action, None, None, body, outcome.refusals, why=outcome.why)
    step.stage = "release record"
    if run.add(step).action is Action.REJECT:
        run.stop("it cannot store the release record")
    namespace_id = ObjectId(*NAMESPACE, None, run.release.records_namespace)
    if run.stopped_because and run.server.state.lacks(namespace_id):
        # One finding says so. The search for other problems goes on as if the Namespace were there.
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace_id.name}}
        run.server.commit(namespace_id, Outcome(Action.CREATE, None, namespace))


def _size_refusal(run: Run, parts: Parts, record_id: ObjectId) -> Refusal | None:
    bodies = [manifest.body for manifest in (*parts.templates, *parts.hooks)]
    chart_size = run.replay.input.chart_size
    try:
        rendered = orjson.dumps(bodies)
    except TypeError:  # such as an integer beyond 64 bits
        rendered = json.dumps(bodies).encode()
    if _stored_size(len(rendered) * 3 + chart_size) < LARGEST_STORED_RECORD:
        return None
    if _stored_size(len(zlib.compress(rendered, 1)) * 4 + chart_size) < LARGEST_STORED_RECORD:
        return None
    compressed = len(zlib.compress(rendered))
    size, caveat = _stored_size(compressed + chart_size), "the size is an estimate"
    certain = size > LARGEST_STORED_RECORD * _MARGIN
    if not certain and not chart_size:
        size = _stored_size(compressed + len(zlib.compress(base64.b64encode(rendered))))
        caveat = "the chart's own files, which the record holds too, are taken to be as large as its output"
    if size * _MARGIN < LARGEST_STORED_RECORD:
        return None
    message = f"the record of release {run.release} would take about {size:,} bytes, over the 1 MiB limit"
    refusal = Refusal(Reason.TOO_LARGE, (), message, culprit=record_id, party=str(run.release))
    return refusal if certain else refusal.only_if(caveat)


def _stored_size(compressed: int) -> int:
    """Helm encodes the record in base64 before the Secret's own encoding."""
    return compressed * 4 // 3
