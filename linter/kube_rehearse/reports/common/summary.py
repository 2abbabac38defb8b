"""The plan and the unknowns in a few sentences."""

from collections import Counter, defaultdict
from datetime import UTC, datetime

from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import TargetResult
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import pods_replaced

_ACTION_WORDS = {
    Action.CREATE: "to create",
    Action.UPDATE: "to update",
    Action.DELETE: "to delete",
    Action.REJECT: "refused",
    Action.SKIP: "skipped",
    Action.UNKNOWN: "unknown",
    Action.UNCHANGED: "unchanged",
}
_AGE_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


def heading(result: TargetResult) -> str:
    state = result.rehearsal.before
    facts = ["Kubernetes {}.{}".format(*state.version)] if state.version else []
    if state.taken_at:
        facts.append(f"taken {_age(state.taken_at)}")
    name = f"{result.name}: " if result.name else ""
    about = f" ({', '.join(facts)})" if facts else ""
    return f"{name}Rehearsing {result.rehearsal.options.applier} against {state.label}{about}"


def plan_sentence(rehearsal: Rehearsal) -> str:
    tally = Counter(step.action for step in rehearsal.steps)
    parts = [f"{tally[action]} {words}" for action, words in _ACTION_WORDS.items() if tally[action]]
    sentence = f"Plan: {', '.join(parts) or 'nothing to apply'}."
    restarts = [step for step in rehearsal.steps if step.restarts]
    if not restarts:
        return sentence
    pods = {step.id: pods_of(step) for step in restarts}
    known = count(sum(filter(None, pods.values())), "pod")
    if None in pods.values():
        known = f"at least {known}" if any(pods.values()) else "pod count not known"
    times = f", {len(restarts)} times in all" if len(restarts) > len(pods) else ""
    return f"{sentence} {count(len(pods), 'workload')} restart{'s' * (len(pods) == 1)} ({known}){times}."


def findings_sentence(result: TargetResult) -> str:
    tally = Counter(finding.severity for finding in result.findings)
    shown = ", ".join(count(tally[severity], severity) for severity in reversed(Severity) if tally[severity])
    silenced = ", ".join(f"{number} {why}" for why, number in result.silenced.items())
    return f"{shown or 'No findings'} ({silenced})." if silenced else f"{shown or 'No findings'}."


def pods_of(step: Step) -> int | None:
    return pods_replaced(step.id, step.before, step.after) if step.restarts else 0


def not_checked(rehearsal: Rehearsal) -> dict[str, list[ObjectId]]:
    """Each thing that is not known, once, with its objects. What a finding explains is left to it."""
    by_cause = defaultdict(list)
    for step in rehearsal.steps:
        if step.action is Action.UNKNOWN and not step.refusals:
            by_cause[step.why].append(step.id)
    reasons = {f"what the apply changes, as {why}": objects for why, objects in by_cause.items()}
    return {what: list(dict.fromkeys(objects)) for what, objects in (reasons | rehearsal.unchecked).items()}


def not_checked_lines(rehearsal: Rehearsal) -> list[str]:
    lines = [
        f"{what}: {some(objects, 3)}" if objects else what for what, objects in not_checked(rehearsal).items()
    ]
    if skipped := rehearsal.input.skipped:
        files = some((f"{file} ({what})" for file, what in skipped.items()), 3)
        lines.append(f"{count(len(skipped), 'file')} with no manifests: {files}")
    return lines


def _age(taken_at: datetime) -> str:
    seconds = (datetime.now(UTC) - taken_at).total_seconds()
    return next(
        (f"{count(int(seconds // size), unit)} ago" for size, unit in _AGE_UNITS if seconds >= size),
        "just now",
    )
