"""Runs the rules on rehearsals, and collects what the policy leaves of their findings in one report."""

from collections.abc import Callable

from kube_rehearse.engine.findings import find
from kube_rehearse.engine.novelty import with_novelty
from kube_rehearse.engine.silencing import Silencer, inline_ignores
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.policy import IdleIgnore, Policy
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.rules import Rule
from kube_rehearse.progress import show_progress

# It reads what the other rules' findings left unused, and so runs after them.
_LAST_RULE = "unused-ignore"


class Judge:
    def __init__(self, rules: dict[str, Rule], policy: Policy) -> None:
        self.report = Report([], rules)
        self._policy = policy
        self._silencer = Silencer(policy, rules)

    def add(
        self,
        name: str | None,
        rehearsal: Rehearsal,
        cause: str = "",
        placed: Callable[[Finding], Finding] = lambda finding: finding,
    ) -> None:
        """`placed` may give a finding further locations."""
        show_progress("Running the rules")
        rules = self.report.rules
        findings, crashes = find(rehearsal, (rule for rule in rules.values() if rule.id != _LAST_RULE))
        findings = [placed(finding) for finding in with_novelty(findings, rehearsal, rules)]
        inline = inline_ignores(rehearsal)
        kept, silenced = self._silencer.sift(findings, name, inline)
        on_failure = rehearsal.options.profile.on_failure
        self.report.results.append(TargetResult(name, rehearsal, kept, on_failure, dict(silenced), cause))
        self.report.failures += crashes
        self._report_idle(list(self._silencer.idle(inline)))

    def close(self, *, skipped_some: bool) -> Report:
        """An ignore of the config file is unused only if everything that it could match was rehearsed."""
        if self.report.results:
            in_part = skipped_some or not self._policy.whole or bool(self.report.failures)
            self._report_idle(list(self._silencer.idle(self._policy.ignores, may_be_used_elsewhere=in_part)))
        return self.report

    def _report_idle(self, idle: list[IdleIgnore]) -> None:
        result = self.report.results[-1]
        result.rehearsal.idle_ignores = idle
        findings, crashes = find(result.rehearsal, [self.report.rules[_LAST_RULE]])
        result.findings += self._silencer.sift(findings, result.name, [])[0]
        self.report.failures += crashes
