"""For a pull request comment or a step summary."""

import re
from collections.abc import Iterator

from kube_rehearse.model.display import count
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.reports.common.diffs import field_diffs
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse.reports.common.grouping import grouped
from kube_rehearse.reports.common.summary import findings_sentence, heading, not_checked_lines, plan_sentence

# GitHub takes 65,536 characters in a comment.
_MOST_BYTES = 60_000
_MOST_ROWS = 100
_MARKUP = re.compile(r"[\\`*_\[\]|~#$!]")
# A zero-width space keeps `@name` from notifying anyone, and `://` from becoming a link.
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})


def render(report: Report) -> str:
    """Past the size limit, what matters least is left out: plans, then the mildest findings."""
    blocks = [(0, f"**Could not run:** {_text(failure)}") for failure in report.failures]
    blocks += [block for result in report.results for block in _target(result, report.show_diff)]
    kept, room = set(), _MOST_BYTES
    for index in sorted(range(len(blocks)), key=lambda index: blocks[index][0]):
        size = len(blocks[index][1].encode()) + 2
        if size <= room:
            kept.add(index)
            room -= size
    shown = [text for index, (_, text) in enumerate(blocks) if index in kept]
    if len(shown) < len(blocks):
        shown.append(
            f"_{count(len(blocks) - len(shown), 'part')} left out for length; `-o json` has everything._"
        )
    return "\n\n".join(shown) + "\n"


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_HTML)
    return escaped.replace("://", ":&#8203;//").replace("www.", "www&#8203;.")


def _target(result: TargetResult, show_diff: bool) -> Iterator[tuple[int, str]]:
    """Each block, with how soon it may be left out."""
    rehearsal = result.rehearsal
    outcome = [plan_sentence(rehearsal), *([result.on_failure] if rehearsal.fails else [])]
    yield 0, f"### {_text(heading(result))}\n\n**{findings_sentence(result)}** {_text(' '.join(outcome))}"
    for finding in grouped(result.findings):
        yield 4 - finding.severity.rank, _finding(finding)
    if lines := not_checked_lines(rehearsal):
        yield 1, "\n".join(["Not checked:", "", *(f"- {_text(line)}" for line in lines)])
    steps = [step for step in rehearsal.steps if step.action is not Action.UNCHANGED]
    if steps:
        rows = [_row(step, show_diff) for step in steps[:_MOST_ROWS]]
        rows += [f"| and {len(steps) - _MOST_ROWS} more | | |"] if len(steps) > _MOST_ROWS else []
        table = "\n".join(["| object | action | |", "| --- | --- | --- |", *rows])
        yield 5, f"<details><summary>Plan</summary>\n\n{table}\n\n</details>"


def _finding(finding: Finding) -> str:
    places = ", ".join(_text(f"{place.file}:{place.line}") for place in finding.locations[:4])
    lines = [
        f"**{finding.severity}** `{finding.rule}`: {_text(finding.message)}",
        "",
        *([f"- at {places}"] if places else []),
        *(
            f"- {_text(label)}: {_text(text)}" if label else f"  <br>{_text(text)}"
            for label, text in finding.details
        ),
        f"- fix: {_text(finding.remedy)}",
    ]
    if commands := "\n".join(map(printable, finding.commands)):
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+", commands + " `")))
        lines += ["", f"{fence}sh", commands, fence]
    return "\n".join(lines)


def _row(step: Step, show_diff: bool) -> str:
    notes = ["restarts"] if step.restarts else []
    if show_diff:
        notes += [f"{diff.field}: {diff.old} -> {diff.new}" for diff in field_diffs(step)]
    return f"| {_text(str(step.id))} | {step.action} | {'<br>'.join(map(_text, notes))} |"
