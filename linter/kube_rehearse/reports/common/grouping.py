"""Many findings with one cause are shown as one, whichever applications they are in."""

import re
from typing import NamedTuple

from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.report import Report

_SMALLEST_GROUP = 4
_POD_COUNT = re.compile(r"\d+ pods?\b")
_CLAUSE_END = re.compile("[,.;:] ")
# What a cause does to many objects, for the rules whose message says nothing more than that.
_TO_MANY = {"immutable-selector": "changes the selector of {} workloads"}


class Member(NamedTuple):
    finding: Finding
    target: str | None

    @property
    def name(self) -> str:
        """Its object. One without an object is about its whole target."""
        return str(self.finding.object or self.target or self.finding.message)

    @property
    def holder(self) -> str | None:
        """The target, unless that is its name."""
        return self.target if self.finding.object else None

    def place_apart_from(self, first: Finding) -> Location | None:
        """Its primary location, unless that is shown for the first member already."""
        return next((one for one in self.finding.locations[:1] if one not in first.locations[:1]), None)


class Group(NamedTuple):
    """The first member stands for them all."""

    members: list[Member]
    cause: str

    @property
    def first(self) -> Finding:
        return self.members[0].finding

    @property
    def headline(self) -> str:
        message, size = self.first.message, len(self.members)
        if size > 1 and self.first.rule in _TO_MANY:
            return f"{self.cause or 'The apply'} {_TO_MANY[self.first.rule].format(size)}"
        message += f" (and {size - 1} more like it)" if size > 1 else ""
        return f"{self.cause}: {message}" if self.cause and self.cause not in message else message

    @property
    def needs_example(self) -> bool:
        """Whether the headline leaves out the object that the details are about."""
        return len(self.members) > 1 and self.first.rule in _TO_MANY

    @property
    def other_remedies(self) -> list[tuple[str, list[str]]]:
        """Those that differ from the first member's in more than names, each with the members it is for."""
        found: dict[str, tuple[str, list[str]]] = {}
        for member in self.members:
            gist = _gist(member.finding.remedy, member)
            found.setdefault(gist, (member.finding.remedy, []))[1].append(member.name)
        return [(_difference(remedy, self.first.remedy), names) for remedy, names in list(found.values())[1:]]

    @property
    def commands(self) -> list[str]:
        remedies = dict.fromkeys(member.finding.commands for member in self.members)
        return [command for commands in remedies for command in commands]


def grouped(report: Report) -> list[Group]:
    """What the change brings comes first, and of that the worst."""
    alike: dict[tuple[object, ...], Group] = {}
    for result in report.results:
        for finding in result.findings:
            cause = "" if finding.is_new is False else result.cause
            member = Member(finding, result.name)
            key = finding.rule, finding.severity, finding.is_new, cause, _gist(finding.message, member)
            alike.setdefault(key, Group([], cause)).members.append(member)
    groups = [shown for group in alike.values() for shown in _split_if_small(group)]
    return sorted(groups, key=lambda group: (group.first.is_new is False, -group.first.severity.rank))


def _gist(text: str, member: Member) -> str:
    """The text without what tells its object from others."""
    gist = text.replace(str(member.finding.object or member.target), "")
    return _POD_COUNT.sub("", gist) if " pod" in gist else gist


def _difference(text: str, shown: str) -> str:
    """Just the one clause, if that is all that sets it apart from a text shown above it."""
    clauses, others = _CLAUSE_END.split(text), _CLAUSE_END.split(shown)
    changed = [pair for pair in zip(clauses, others, strict=False) if pair[0] != pair[1]]
    if len(clauses) == len(others) > len(changed) == 1:
        return 'the same, with "{}" in place of "{}"'.format(*changed[0])
    return text


def _split_if_small(group: Group) -> list[Group]:
    """With no known cause, a few findings that read alike may be a coincidence."""
    if group.cause or len(group.members) >= _SMALLEST_GROUP:
        return [group]
    return [Group([member], "") for member in group.members]
