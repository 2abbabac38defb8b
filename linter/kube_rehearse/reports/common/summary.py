"""The first line of a report: the verdict, the totals, and how much was rehearsed."""

from collections import Counter
from datetime import UTC, datetime

from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Finding, Severity
from kube_rehearse.model.report import Report
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import pods_replaced

NOT_REHEARSED = "not-rehearsed"

_ACTION_WORDS = {
    Action.REJECT: "refused",
    Action.CREATE: "to create",
    Action.UPDATE: "to update",
    Action.DELETE: "to delete",
    Action.SKIP: "skipped",
    Action.UNKNOWN: "unknown",
    Action.UNCHANGED: "unchanged",
}
_AGE_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


def verdict(report: Report) -> str:
    """Such as "Will fail: 2 errors, 1 warning." Findings that the base has too are counted apart."""
    new = [finding for finding in report.findings if finding.is_new is not False]
    old = [finding for finding in report.findings if finding.is_new is False]
    found = _tally(new) or ("no new findings" if old else "no findings")
    if report.failures:
        found = f"could not finish: {found} in what did run" if report.results else "could not run"
    elif any(
        result.rehearsal.fails and any(map(_is_new_error, result.findings)) for result in report.results
    ):
        found = f"will fail: {found}"
    elif not is_whole(report):
        found = f"not fully rehearsed: {found}"
    elif new and not any(map(_is_new_error, new)):
        found = f"no {'new ' * bool(old)}errors, {found}"
    silenced = sum((Counter(result.silenced) for result in report.results), Counter[str]())
    asides = [f"{_tally(old)} from before"] * bool(old) + [f"{n} {why}" for why, n in silenced.items()]
    return found[0].upper() + found[1:] + (f" ({', '.join(asides)})." if asides else ".")


def is_whole(report: Report) -> bool:
    """Whether all that was to be compared was compared."""
    is_covered = report.coverage is None or report.coverage.rehearsed >= report.coverage.affected
    return is_covered and all(finding.rule != NOT_REHEARSED for finding in report.findings)


def totals(report: Report) -> str:
    return " ".join(filter(None, (_plan(report), _restarts(report), _coverage(report), _unread(report))))


def outcomes(report: Report) -> list[str]:
    """What each applier that fails leaves behind."""
    return list(dict.fromkeys(r.on_failure for r in report.results if r.on_failure and r.rehearsal.fails))


def comparison(report: Report) -> str:
    """Such as "Rehearsing kubectl against context prod (Kubernetes 1.34)"."""
    appliers = dict.fromkeys(result.rehearsal.options.applier for result in report.results)
    states = dict.fromkeys(_described(result.rehearsal.before) for result in report.results)
    name = f"{report.results[0].name}: " if len(report.results) == 1 and report.results[0].name else ""
    return f"{name}Rehearsing {some(appliers)} against {some(states, 3)}" if report.results else ""


def pods_of(step: Step) -> int | None:
    return pods_replaced(step.id, step.before, step.after) if step.restarts else 0


def pods_in_words(pods: list[int | None]) -> str:
    known = count(sum(filter(None, pods)), "pod")
    if None not in pods:
        return known
    return f"at least {known}" if any(pods) else "pod count not known"


def _is_new_error(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR and finding.is_new is not False


def _tally(findings: list[Finding]) -> str:
    tally = Counter(finding.severity for finding in findings)
    return ", ".join(count(tally[severity], severity) for severity in reversed(Severity) if tally[severity])


def _plan(report: Report) -> str:
    tally = Counter(step.action for result in report.results for step in result.rehearsal.steps)
    if report.coverage:
        # The objects of unaffected applications were not counted, so this number would mislead.
        del tally[Action.UNCHANGED]
        if not tally[Action.REJECT]:  # then the skipped ones are those that the applier always leaves alone
            del tally[Action.SKIP]
    parts = [f"{tally[action]} {words}" for action, words in _ACTION_WORDS.items() if tally[action]]
    if parts:
        return f"Plan: {', '.join(parts)}."
    return "Plan: no object changes." if report.results and is_whole(report) else ""


def _restarts(report: Report) -> str:
    restarts = [(r.name, step) for r in report.results for step in r.rehearsal.steps if step.restarts]
    pods = {(name, step.id): pods_of(step) for name, step in restarts}
    if not pods:
        return ""
    times = f", {len(restarts)} times in all" if len(restarts) > len(pods) else ""
    verb = "restarts" if len(pods) == 1 else "restart"
    return f"{count(len(pods), 'workload')} {verb} ({pods_in_words(list(pods.values()))}){times}."


def _coverage(report: Report) -> str:
    if report.coverage is None:
        return f"Rehearsed {len(report.results)} targets." if len(report.results) > 1 else ""
    applications, affected, rehearsed = report.coverage
    if not affected and not rehearsed:
        return f"The change affects none of {count(applications, 'application')}."
    if rehearsed > affected:
        return f"Rehearsed {rehearsed} of {count(applications, 'application')}; {affected} affected."
    unchanged = f"; {applications - affected} unchanged" if applications > affected else ""
    return f"Rehearsed {rehearsed} of {count(affected, 'affected application')}{unchanged}."


def _unread(report: Report) -> str:
    number = report.unread_changes
    return f"No application reads {count(number, 'changed manifest')}." if number else ""


def _described(state: ClusterState) -> str:
    facts = ["Kubernetes {}.{}".format(*state.version)] if state.version else []
    if state.taken_at:
        facts.append(f"taken {_age(state.taken_at)}")
    return f"{state.label} ({', '.join(facts)})" if facts else state.label


def _age(taken_at: datetime) -> str:
    seconds = (datetime.now(UTC) - taken_at).total_seconds()
    return next(
        (f"{count(int(seconds // size), unit)} ago" for size, unit in _AGE_UNITS if seconds >= size),
        "just now",
    )
