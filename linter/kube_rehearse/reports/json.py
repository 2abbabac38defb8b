"""The report for programs. Keys may be added; none is removed or changes its meaning."""

from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import Json
from kube_rehearse.reports.common.diffs import Differ
from kube_rehearse.reports.common.escaping import json_text
from kube_rehearse.reports.common.summary import pods_of
from kube_rehearse.reports.common.unchecked import not_checked

FORMAT = 1


def render(report: Report) -> str:
    return json_text(as_json(report))


def as_json(report: Report) -> Json:
    results = report.results
    differ = Differ(report) if report.show_diff else None
    return {
        "format": FORMAT,
        "targets": [_target(result) for result in results],
        "plan": [_step(step, r.name, differ) for r in results for step in r.rehearsal.steps],
        "findings": [_finding(finding, r) for r in results for finding in r.findings],
        "notChecked": [
            {
                "target": result.name,
                "what": what,
                "objects": [_object(key, _version_of(key, result)) for key in objects],
            }
            for result in results
            for what, objects in not_checked(result.rehearsal).items()
        ],
        "failures": report.failures,
        "coverage": report.coverage._asdict() if report.coverage else None,
    }


def _target(result: TargetResult) -> Json:
    state = result.rehearsal.before
    return {
        "name": result.name,
        "applier": result.rehearsal.options.applier,
        "state": state.basis.value,
        "stateLabel": state.label,
        "stateTakenAt": state.taken_at.isoformat() if state.taken_at else None,
        "kubeVersion": "{}.{}".format(*state.version) if state.version else None,
        "cause": result.cause or None,
        "fails": result.rehearsal.fails,
        "silenced": result.silenced,
        "skippedFiles": result.rehearsal.input.skipped,
    }


def _object(object_id: ObjectId, api_version: str | None) -> Json:
    return {
        "apiVersion": api_version,
        "kind": object_id.kind,
        "namespace": object_id.namespace,
        "name": object_id.name,
    }


def _version_of(object_id: ObjectId, result: TargetResult) -> str | None:
    if steps := result.rehearsal.steps_by_object.get(object_id):
        return steps[0].api_version
    return (result.rehearsal.before.get(object_id) or {}).get("apiVersion")


def _step(step: Step, target: str | None, differ: Differ | None) -> Json:
    entry: Json = {
        "object": _object(step.id, step.api_version),
        "action": step.action.value,
        "restarts": step.restarts,
        "pods": pods_of(step),
    }
    optional = {"target": target, "why": step.why, "hook": step.hook, "stage": step.stage}
    entry.update((key, value) for key, value in optional.items() if value)
    if step.recreated_after:
        entry["recreated"] = True
    if differ:
        entry["changes"] = [diff._asdict() for diff in differ.of(step)]
    return entry


def _finding(finding: Finding, result: TargetResult) -> Json:
    about = finding.object
    return {
        "rule": finding.rule,
        "severity": finding.severity.value,
        "target": result.name,
        "object": _object(about, finding.api_version or _version_of(about, result)) if about else None,
        "field": finding.field,
        "message": finding.message,
        "details": [{"label": label, "text": text} for label, text in finding.details],
        "remedy": finding.remedy,
        "commands": list(finding.commands),
        "locations": [_location(location) for location in finding.locations],
        "isNew": finding.is_new,
    }


def _location(location: Location) -> Json:
    entry = {"file": location.file, "line": location.line, "column": location.column}
    optional = {"template": location.template, "label": location.label}
    return entry | {key: value for key, value in optional.items() if value}
