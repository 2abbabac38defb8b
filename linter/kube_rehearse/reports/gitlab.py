"""GitLab's Code Quality report."""

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.report import Report
from kube_rehearse.reports.common.escaping import json_text, printable
from kube_rehearse.reports.common.places import placed_findings

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}


def render(report: Report) -> str:
    issues = [
        {
            "description": printable(
                f"{f'{target}: ' if target else ''}{finding.message}. Fix: {finding.remedy}"
            ),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[finding.severity],
            "location": {"path": places[0].file, "lines": {"begin": places[0].line}},
        }
        for finding, target, places, fingerprint in placed_findings(report)
    ]
    return json_text(issues)
