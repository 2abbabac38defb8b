"""Rehearses targets and collects the report."""

from collections.abc import Sequence

from kube_rehearse.engine.findings import find
from kube_rehearse.engine.inputs import load_application, load_input
from kube_rehearse.engine.registry import applier_named, builtin_rules
from kube_rehearse.engine.replaying import replay
from kube_rehearse.engine.states import open_state
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.targets import Target


def rehearse_target(target: Target, *, track_fields: bool = False) -> Rehearsal:
    applier_named(target.apply.applier)
    application = load_application(target.input, target.apply)
    source = open_state(target, application)
    loaded = load_input(target.input, target.apply, application, source.outline)
    if not loaded.manifests and not loaded.problems:
        raise CannotRunError("the input holds no Kubernetes objects")
    state = source.outline
    if source.complete_for:
        state = source.complete_for([manifest.body for manifest in loaded.manifests])
    return replay(loaded, target.apply, state, application, track_fields=track_fields)


def run(targets: Sequence[Target], *, track_fields: bool = False) -> Report:
    report = Report([], builtin_rules())
    for target in targets:
        rehearsal = rehearse_target(target, track_fields=track_fields)
        findings, crashes = find(rehearsal, report.rules.values())
        on_failure = applier_named(target.apply.applier).on_failure
        report.results.append(TargetResult(target.name, rehearsal, findings, on_failure))
        report.failures += crashes
    return report
