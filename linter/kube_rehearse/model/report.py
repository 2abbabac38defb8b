"""The result of a run, as every report format receives it."""

from dataclasses import dataclass, field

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


@dataclass(slots=True)
class Report:
    results: list[TargetResult]
    rules: dict[str, Rule]
    failures: list[str] = field(default_factory=list)
    """What could not run at all, such as a rule that crashed. Any of these makes the exit status 2."""
    fail_on: Severity = Severity.ERROR
    show_diff: bool = False
    colour: bool = False

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def exit_status(self) -> int:
        if self.failures:
            return 2
        return int(any(finding.severity.rank >= self.fail_on.rank for finding in self.findings))
