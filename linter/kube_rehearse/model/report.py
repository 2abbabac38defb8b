"""The result of a run, as every report format receives it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kube_rehearse.model.findings import Finding, Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Rule


@dataclass(slots=True)
class TargetResult:
    name: str | None
    rehearsal: Rehearsal
    findings: list[Finding]
    on_failure: str = ""
    """What this applier leaves behind when a write is refused."""
    silenced: dict[str, int] = field(default_factory=dict)
    """How many findings are not shown, by the reason."""
    cause: str = ""
    """What changed for this application, such as "app-template 4.0.1"."""


class Coverage(NamedTuple):
    """How many applications were followed, how many the change affects, and how many were rehearsed."""

    applications: int
    affected: int
    rehearsed: int


@dataclass(slots=True)
class Report:
    results: list[TargetResult]
    rules: dict[str, Rule]
    failures: list[str] = field(default_factory=list)
    """What could not run at all, such as a rule that crashed. Any of these makes the exit status 2."""
    fail_on: Severity = Severity.ERROR
    show_diff: bool = False
    colour: bool = False
    coverage: Coverage | None = None
    """None when no repository was followed."""
    only_new: bool = False
    """The exit status ignores the findings that the base has too."""
    unread_changes: int = 0
    """How many changed manifests no followed application reads."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def exit_status(self) -> int:
        if self.failures:
            return 2
        return int(any(map(self.fails_on, self.findings)))

    def fails_on(self, finding: Finding) -> bool:
        excused = self.only_new and finding.is_new is False
        return finding.severity.rank >= self.fail_on.rank and not excused
