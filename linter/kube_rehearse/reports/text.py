"""The report for someone about to press Enter."""

import textwrap
from collections.abc import Callable, Iterator

from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Finding, Location, Severity
from kube_rehearse.model.report import Report
from kube_rehearse.reports.common import effects, summary
from kube_rehearse.reports.common.escaping import printable, without_commands
from kube_rehearse.reports.common.grouping import Group, Member, grouped
from kube_rehearse.reports.common.places import is_in_packaged_chart
from kube_rehearse.reports.common.unchecked import not_checked_lines

Paint = Callable[[str, str], str]

_WIDTH = 100
_SCREEN = 40
_MOST_LOCATIONS = 4
_MOST_LISTED = 10
_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "strong": "1", "faint": "2", "fix": "32"}
_STYLES |= {"+": "32", "-": "31", " ": "2"}


def render(report: Report) -> str:
    paint = _painted if report.colour else _plain
    verdict = f"{paint('strong', summary.verdict(report))} {summary.totals(report)}".rstrip()
    comparison = summary.comparison(report)
    blocks = [
        [verdict, *summary.outcomes(report), *[paint("faint", comparison)] * bool(comparison)],
        *_findings(report, paint),
        _effects("Restarts", effects.restarts(report), paint),
        _effects("Images", effects.new_images(report), paint),
        list(_deletions(report, paint)),
        *(_diffs(report, paint) if report.show_diff else ()),
        [paint("faint", f"Not checked: {line}") for line in _first_few(not_checked_lines(report))],
    ]
    # A terminal shows the end of a long report.
    blocks += [[verdict]] if sum(map(len, blocks)) > _SCREEN else []
    return without_commands("\n\n".join("\n".join(block) for block in blocks if block) + "\n")


def _painted(style: str, text: str) -> str:
    return f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m"


def _plain(_style: str, text: str) -> str:
    return printable(text)


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines if more < 2 else [*lines[:_MOST_LISTED], f"and {more} more, which -o json lists"]


def _findings(report: Report, paint: Paint) -> Iterator[list[str]]:
    groups = grouped(report)
    first_old = next((group for group in groups if group.first.is_new is False), None)
    for group in groups:
        if group is first_old:
            yield [paint("strong", "These were there before this change:")]
        yield list(_finding(group, len(report.results) > 1, paint))


def _finding(group: Group, names_target: bool, paint: Paint) -> Iterator[str]:
    (finding, target), *others = group.members
    label = paint(finding.severity, f"{finding.severity}[{finding.rule}]")
    yield f"{label}: {paint('strong', group.headline)}"
    for location in finding.locations[:_MOST_LOCATIONS]:
        yield from _excerpt(location, finding.severity, paint)
    if len(finding.locations) > _MOST_LOCATIONS:
        yield f"  ... and {count(len(finding.locations) - _MOST_LOCATIONS, 'more place')}"
    listed = [_named(member, finding, names_target) for member in others]
    rows = [
        *([("in", target)] if names_target and target else []),
        *([("such as", str(finding.object))] if group.needs_example else []),
        *finding.details,
        *(("" if n else "also", line) for n, line in enumerate(_first_few(listed))),
        ("fix", finding.remedy),
        *(
            ("or", f"for {some(names, 3)}: {remedy}")
            for remedy, names in group.other_remedies[:_MOST_LOCATIONS]
        ),
    ]
    indent = " " * (min(max(len(label) for label, _ in rows) + 2, 24) + 2)
    for label, text in rows:
        style = "fix" if label in ("fix", "or") else "faint"
        yield from _labelled(paint(style, label.ljust(len(indent) - 4)), text, indent)
    yield from (f"{indent}  $ {printable(command)}" for command in group.commands)


def _named(member: Member, first: Finding, names_target: bool) -> str:
    name = member.name + effects.where(member.holder if names_target else None)
    place = member.place_apart_from(first)
    return f"{name}  {place.file}:{place.line}" if place else name


def _labelled(label: str, text: str, indent: str) -> Iterator[str]:
    text = printable(text)
    lines = [text]
    if len(indent) + len(text) > _WIDTH:
        lines = textwrap.wrap(text, _WIDTH - len(indent), break_long_words=False, break_on_hyphens=False)
    yield f"  {label}  {lines[0]}"
    yield from (indent + line for line in lines[1:])


def _excerpt(location: Location, severity: Severity, paint: Paint) -> Iterator[str]:
    # Helm's name for a template starts with the chart's name, which need not be that of its folder.
    is_in_template = location.file.endswith((location.template or "").partition("/")[2])
    template = "" if is_in_template or location.label else f" (from {location.template})"
    place = f"  --> {location.file}:{location.line}:{location.column}{template}"
    if is_in_packaged_chart(location):
        place = f"  --> {location.file} (from {location.template})"
    if location.excerpt is None:
        yield printable(f"{place}  {location.label}".rstrip())
        return
    yield printable(place)
    start = max(0, location.column - _WIDTH // 2) if len(location.excerpt) > _WIDTH else 0
    shown = location.excerpt[start : start + _WIDTH].replace("\t", " ")
    before = printable(shown[: location.column - 1 - start])
    gutter = f"{location.line:4}"
    yield f"{paint('faint', f'{gutter} |')} {printable(shown)}"
    marks = f"{'^' * max(1, min(location.length, len(shown) - len(before)))} {location.label}".rstrip()
    yield f"{paint('faint', ' ' * len(gutter) + ' |')} {' ' * len(before)}{paint(severity, marks)}"


def _effects(title: str, found: list[effects.Effect], paint: Paint) -> list[str]:
    lines = _first_few([f"{effect.names(5)}: {effect.what}" for effect in found])
    return [paint("strong", f"{title}:"), *(printable(f"  {line}") for line in lines)] if lines else []


def _deletions(report: Report, paint: Paint) -> Iterator[str]:
    """Every one of them, however many."""
    for effect in effects.deletions(report):
        yield paint("strong", "Deleted") + printable(f" ({effect.what}):" if effect.what else ":")
        yield from (printable(f"  {subject.step.id}{subject.where}") for subject in effect.subjects)


def _diffs(report: Report, paint: Paint) -> Iterator[list[str]]:
    from kube_rehearse.reports.common.diffs import MARKS, Differ, changed_steps, remarks, step_title

    differ = Differ(report)
    for result, steps in changed_steps(report):
        lines = [paint("strong", f"{result.name}:")] if len(report.results) > 1 else []
        for step in steps:
            lines.append(paint("strong", f"{MARKS[step.action]} {step_title(step)}"))
            for diff in differ.of(step):
                values = "" if diff.lines else f" {diff.old} -> {diff.new}"
                remark = paint("warning", remarks(diff)) if remarks(diff) else ""
                lines.append(printable(f"    {diff.field}:{values}") + remark)
                lines += (f"      {paint(line[0], line)}" for line in diff.lines)
        yield lines
