"""Many findings with one cause are shown as one."""

import re
from collections.abc import Iterable

from kube_rehearse.model.findings import Finding

_SMALLEST_GROUP = 4
_MOST_LISTED = 10
_POD_COUNT = re.compile(r"\d+ pods?\b")


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    """The first of each large group stands for it, and lists the others and all their commands."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        cause = finding.message.replace(str(finding.object), "")
        cause = _POD_COUNT.sub("", cause) if " pod" in cause else cause
        groups.setdefault((finding.rule, finding.severity, cause), []).append(finding)
    return [
        shown
        for group in groups.values()
        for shown in (group if len(group) < _SMALLEST_GROUP else [_as_one(group)])
    ]


def _as_one(group: list[Finding]) -> Finding:
    first, *others = group
    lines = [_name(finding) for finding in others[:_MOST_LISTED]]
    if len(others) > _MOST_LISTED:
        lines.append(f"and {len(others) - _MOST_LISTED} more, which -o json lists")
    return first._replace(
        message=f"{first.message} (and {len(others)} more like it)",
        details=(*first.details, *(("" if number else "also", line) for number, line in enumerate(lines))),
        commands=tuple(dict.fromkeys(command for finding in group for command in finding.commands)),
    )


def _name(finding: Finding) -> str:
    place = [f"{location.file}:{location.line}" for location in finding.locations[:1]]
    return "  ".join([str(finding.object)] * bool(finding.object) + place)
