"""Workflow commands that annotate lines. GitHub shows ten of each level per step, so the worst come first."""

from collections import Counter

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.report import Report
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse.reports.common.places import Placed, described, full_text, placed_findings

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    failures = [
        f"::error title=kubectl-rehearse::{printable(text).translate(_IN_MESSAGE)}\n"
        for text in report.failures
    ]
    # One line with thirty findings of one rule must not crowd out the others.
    seen: Counter[object] = Counter()

    def order(each: Placed) -> tuple[bool, int, int]:
        seen[key := (each.finding.rule, *each.places[:1])] += 1
        return each.finding.is_new is False, -each.finding.severity.rank, seen[key]

    placed = sorted(placed_findings(report), key=order)
    return "".join([*failures, *map(_annotation, placed)])


def _annotation(placed: Placed) -> str:
    finding, target, places, _ = placed
    properties: dict[str, object] = {}
    for place in places[:1]:
        columns = {"col": place.column, "endColumn": place.column + place.length}
        properties = {"file": place.file, "line": place.line, **columns}
    properties["title"] = f"{finding.rule} ({target})" if target else finding.rule
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items()
    )
    text = "\n".join([full_text(finding), *(f"see also {described(other)}" for other in places[1:4])])
    return f"::{_COMMANDS[finding.severity]} {listed}::{text.translate(_IN_MESSAGE)}\n"
