"""The report for someone about to press Enter."""

import re
import textwrap
from collections.abc import Callable, Iterator

from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Finding, Location, Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.steps import Action
from kube_rehearse.reports.common.diffs import field_diffs
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse.reports.common.grouping import grouped
from kube_rehearse.reports.common.summary import findings_sentence, heading, not_checked_lines, plan_sentence

Paint = Callable[[str, str], str]

_WIDTH = 100
_MOST_LOCATIONS = 4
_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "strong": "1", "faint": "2", "fix": "32"}
# GitHub's runner takes a line that starts with `::` for a command, however far it is indented.
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)
_MARKS = {Action.CREATE: "+", Action.UPDATE: "~", Action.DELETE: "-", Action.REJECT: "!", Action.UNKNOWN: "?"}


def render(report: Report) -> str:
    paint = _painted if report.colour else _plain
    text = "\n".join("\n".join(_target(result, report.show_diff, paint)) + "\n" for result in report.results)
    return _WORKFLOW_COMMAND.sub(r"\1\\::", text) if "::" in text else text


def _painted(style: str, text: str) -> str:
    return f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m"


def _plain(_style: str, text: str) -> str:
    return printable(text)


def _target(result: TargetResult, show_diff: bool, paint: Paint) -> Iterator[str]:
    rehearsal = result.rehearsal
    yield paint("faint", heading(result))
    yield ""
    if show_diff:
        yield from _diff(rehearsal, paint)
    for finding in grouped(result.findings):
        yield from _finding(finding, paint)
        yield ""
    for line in not_checked_lines(rehearsal):
        yield paint("faint", f"Not checked: {line}")
    if not show_diff and (restarted := dict.fromkeys(step.id for step in rehearsal.steps if step.restarts)):
        yield printable(f"Restarts: {some(restarted)}")
    yield paint("strong", plan_sentence(rehearsal))
    if rehearsal.fails:
        yield result.on_failure
    yield findings_sentence(result)


def _diff(rehearsal: Rehearsal, paint: Paint) -> Iterator[str]:
    steps = [step for step in rehearsal.steps if step.action in _MARKS]
    for step in steps:
        notes = ", ".join(filter(None, (step.action, step.hook and f"{step.hook} hook", step.stage)))
        yield paint("strong", f"{_MARKS[step.action]} {step.id}") + printable(f"  ({notes})")
        for diff in field_diffs(step):
            mark = paint("warning", "  [restarts pods]") if diff.restarts else ""
            doubt = "" if diff.certain else " (may be equal)"
            yield printable(f"    {diff.field}: {diff.old} -> {diff.new}{doubt}") + mark
    if steps:
        yield ""


def _finding(finding: Finding, paint: Paint) -> Iterator[str]:
    label = paint(finding.severity, f"{finding.severity}[{finding.rule}]")
    yield f"{label}: {paint('strong', finding.message)}"
    for location in finding.locations[:_MOST_LOCATIONS]:
        yield from _excerpt(location, finding.severity, paint)
    if len(finding.locations) > _MOST_LOCATIONS:
        yield f"  ... and {count(len(finding.locations) - _MOST_LOCATIONS, 'more place')}"
    width = max(len(label) for label, _ in (*finding.details, ("fix", ""))) + 2
    indent = " " * (min(width, 24) + 2)
    for label, text in finding.details:
        yield from _labelled(paint("faint", label.ljust(len(indent) - 4)), text, indent)
    yield from _labelled(paint("fix", "fix".ljust(len(indent) - 4)), finding.remedy, indent)
    for command in finding.commands:
        yield f"{indent}  $ {printable(command)}"


def _labelled(label: str, text: str, indent: str) -> Iterator[str]:
    text = printable(text)
    lines = [text]
    if len(indent) + len(text) > _WIDTH:
        lines = textwrap.wrap(text, _WIDTH - len(indent), break_long_words=False, break_on_hyphens=False)
    yield f"  {label}  {lines[0]}"
    yield from (indent + line for line in lines[1:])


def _excerpt(location: Location, severity: Severity, paint: Paint) -> Iterator[str]:
    template = f" (from {location.template})" if location.template not in (None, location.file) else ""
    yield printable(f"  --> {location.file}:{location.line}:{location.column}{template}")
    if location.excerpt is None:
        return
    start = max(0, location.column - _WIDTH // 2) if len(location.excerpt) > _WIDTH else 0
    shown = location.excerpt[start : start + _WIDTH].replace("\t", " ")
    before = printable(shown[: location.column - 1 - start])
    gutter = f"{location.line:4}"
    yield f"{paint('faint', f'{gutter} |')} {printable(shown)}"
    marks = "^" * max(1, min(location.length, len(shown) - len(before)))
    yield f"{paint('faint', ' ' * len(gutter) + ' |')} {' ' * len(before)}{paint(severity, marks)}"
