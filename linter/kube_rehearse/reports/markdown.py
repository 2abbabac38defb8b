"""For a pull request comment or a step summary."""

from collections.abc import Iterator, Sequence

from kube_rehearse.model.display import NOT_SET, count, some
from kube_rehearse.model.findings import Finding, Location, Severity
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Step
from kube_rehearse.reports.comment.fitting import Part, Rank, fitted
from kube_rehearse.reports.comment.markup import code, fenced, html, prose
from kube_rehearse.reports.common import effects, summary
from kube_rehearse.reports.common.diffs import Differ, changed_steps, remarks, step_title, urgency
from kube_rehearse.reports.common.escaping import without_commands
from kube_rehearse.reports.common.grouping import Group, Member, grouped
from kube_rehearse.reports.common.places import is_in_packaged_chart
from kube_rehearse.reports.common.unchecked import not_checked_lines

_ICONS = {Severity.ERROR: "❌", Severity.WARNING: "⚠️", Severity.NOTE: "💡"}
_RANKS = {Severity.ERROR: Rank.ERROR, Severity.WARNING: Rank.WARNING, Severity.NOTE: Rank.MILDER_FINDING}
_MOST_UNFOLDED = 6
_MOST_LOCATIONS = 4
_MOST_DIFF_LINES = 300
_MOST_IN_ONE_FOLD = 40


def render(report: Report) -> str:
    verdict = f"{_icon(report)} **{prose(summary.verdict(report))}** {prose(summary.totals(report))}"
    comparison = summary.comparison(report)
    unchecked = [Part(Rank.UNCHECKED_ITEM, f"- {prose(line)}") for line in not_checked_lines(report)]
    parts = [
        Part(Rank.SUMMARY, verdict.rstrip()),
        *(Part(Rank.ERROR, f"\n**Could not run:** {prose(failure)}") for failure in report.failures),
        *_findings(report),
        _section("Restarts", [_effect(one, Rank.RESTART) for one in effects.restarts(report)]),
        _section("Images", [_effect(one, Rank.IMAGE) for one in effects.new_images(report)]),
        _section("Deleted", list(_deletions(report))),
        _diffs(report),
        _folded(f"Not checked ({len(unchecked)})", unchecked),
        *[Part(Rank.SUMMARY, f"\n<sub>{prose(comparison)}</sub>")] * bool(comparison),
    ]
    return without_commands(fitted(parts))


def _icon(report: Report) -> str:
    if report.exit_status:
        return _ICONS[Severity.ERROR]
    alerts = (one for one in report.findings if one.severity is not Severity.NOTE and one.is_new is not False)
    return _ICONS[Severity.WARNING] if any(alerts) or not summary.is_whole(report) else "✅"


def _folded(title: str, inner: Sequence[Part]) -> Part:
    return Part(None, f"\n<details><summary>{html(title)}</summary>\n", inner, "\n</details>")


def _section(title: str, rows: list[Part]) -> Part:
    """A long list shows its start, and folds the rest."""
    if len(rows) == 1:
        return Part(rows[0].rank, f"\n**{title}:** {rows[0].text.removeprefix('- ')}")
    shown = len(rows) if len(rows) <= _MOST_UNFOLDED + 1 else _MOST_UNFOLDED
    return Part(None, f"\n**{title}**\n", [*rows[:shown], _folded(f"{len(rows) - shown} more", rows[shown:])])


def _findings(report: Report) -> Iterator[Part]:
    """What does not bear on the merge is folded: notes, and findings of the base that fail nothing."""
    alerts: list[Group] = []
    notes: list[Group] = []
    old: list[Group] = []
    for group in grouped(report):
        if group.first.is_new is False and not report.fails_on(group.first):
            old.append(group)
        elif group.first.severity is Severity.NOTE and not report.fails_on(group.first):
            notes.append(group)
        else:
            alerts.append(group)
    yield from (_finding(group, _RANKS[group.first.severity], report) for group in alerts)
    yield from (Part(Rank.SUMMARY, f"\n{prose(outcome)}") for outcome in summary.outcomes(report))
    for groups, noun, remark in ((notes, "note", ""), (old, "finding", " from before this change")):
        title = count(sum(len(group.members) for group in groups), noun) + remark
        yield _folded(title, [_finding(group, Rank.MILDER_FINDING, report) for group in groups])


def _finding(group: Group, rank: Rank, report: Report) -> Part:
    (finding, target), *others = group.members
    rule = f"{finding.severity} {code(finding.rule)}" + ", there before" * (finding.is_new is False)
    subject = [f"such as {code(finding.object)}"] if group.needs_example else []
    subject += [f"in {code(target)}"] if target and len(report.results) > 1 else []
    lines = [
        f"\n{_ICONS[finding.severity]} **{prose(group.headline.strip())}** ({rule})\n",
        *[f"- {' '.join(subject)}"] * bool(subject),
        *(f"- {_place(place)}" for place in finding.locations[:_MOST_LOCATIONS]),
        *(
            f"- {prose(label)}: {prose(text)}" if label else f"  <br>{prose(text)}"
            for label, text in finding.details
        ),
        f"- **fix:** {prose(finding.remedy)}",
        *(
            f"- **fix** for {prose(some(names, 3))}: {prose(remedy)}"
            for remedy, names in group.other_remedies[:_MOST_LOCATIONS]
        ),
    ]
    commands = [Part(Rank.COMMAND_BLOCK, "\n" + fenced("sh", group.commands))] if group.commands else []
    if others:
        members = _folded(f"All {len(group.members)}", [_member(one, finding) for one in group.members])
        commands = [members, _folded(f"The commands for all {len(group.members)}", commands)]
    return Part(rank, "\n".join(lines), commands)


def _place(place: Location) -> str:
    if is_in_packaged_chart(place):
        return f"rendered by {code(place.template)} of {code(place.file)}"
    return f"at {code(f'{place.file}:{place.line}')}" + (f", {prose(place.label)}" if place.label else "")


def _member(member: Member, first: Finding) -> Part:
    name = code(member.name) + prose(effects.where(member.holder))
    place = member.place_apart_from(first)
    return Part(Rank.LISTED_OBJECT, f"- {name} {_place(place)}" if place else f"- {name}")


def _effect(effect: effects.Effect, rank: Rank) -> Part:
    what = prose(effect.what.replace(" -> ", " → "))
    return Part(rank, f"- {effect.names(3, code, prose)}: {what}")


def _deletions(report: Report) -> Iterator[Part]:
    for effect in effects.deletions(report):
        why = f": {prose(effect.what)}" if effect.what else ""
        yield from (
            Part(Rank.DELETION, f"- {code(one.step.id)}{prose(one.where)}{why}") for one in effect.subjects
        )


def _diffs(report: Report) -> Part:
    differ, changed = Differ(report), changed_steps(report)
    blocks = {
        _title(result, steps): _diff(steps, differ if _shows_fields(report, result) else None)
        for result, steps in changed
    }
    title = f"Changes in {count(len(changed), 'application' if report.coverage else 'target')}"
    if len(blocks) == 1:
        title = next(iter(blocks))
    if sum(map(len, blocks.values())) > _MOST_IN_ONE_FOLD and len(blocks) > 1:
        folds = [_folded(name, [Part(Rank.DIFF, fenced("diff", lines))]) for name, lines in blocks.items()]
        return _folded(title, folds)
    lines = [line for name, own in blocks.items() for line in [f"# {name}"] * (name != title) + own]
    return _folded(title, [Part(Rank.DIFF, fenced("diff", lines))] if lines else [])


def _title(result: TargetResult, steps: list[Step]) -> str:
    cause = f", {result.cause}" if result.cause else ""
    return f"{result.name or 'Changes'} ({count(len(steps), 'object')}{cause})"


def _shows_fields(report: Report, result: TargetResult) -> bool:
    """With a base, both sides come from the repository. A cluster's values are shown only when asked for."""
    return report.show_diff or result.rehearsal.before.basis is Basis.BASE


def _diff(steps: list[Step], differ: Differ | None) -> list[str]:
    lines: list[str] = []
    for number, step in enumerate(sorted(steps, key=urgency)):
        if len(lines) > _MOST_DIFF_LINES:
            return [*lines, f"@@ and {count(len(steps) - number, 'more object')} @@"]
        lines += _step_lines(step, differ)
    return lines


def _step_lines(step: Step, differ: Differ | None) -> list[str]:
    lines = [f"@@ {step_title(step)} @@"]
    for diff in differ.of(step) if differ else ():
        if not diff.lines and NOT_SET in (diff.old, diff.new):
            sign, value = ("+", diff.new) if diff.old == NOT_SET else ("-", diff.old)
            lines.append(f"{sign} {diff.field}: {value}{remarks(diff)}")
            continue
        lines.append(f"  {diff.field}:{remarks(diff)}")
        lines += (f"{line[0]}  {line[1:]}" for line in diff.lines or (f"- {diff.old}", f"+ {diff.new}"))
    more = len(lines) - _MOST_DIFF_LINES
    return lines if more < 2 else [*lines[:_MOST_DIFF_LINES], f"  ... and {more} more lines"]
