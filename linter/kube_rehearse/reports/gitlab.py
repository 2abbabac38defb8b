"""GitLab's Code Quality report."""

from hashlib import sha256

from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.report import Report
from kube_rehearse.model.values import Json
from kube_rehearse.reports.common.escaping import json_text, printable
from kube_rehearse.reports.common.places import placed_findings
from kube_rehearse.reports.common.repository import Repository

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}


def render(report: Report) -> str:
    """The format has no place for a run that failed but as an issue, and no issue without a file."""
    anywhere = Repository().any_place() if report.failures else None
    issues = [
        _issue(
            f"Could not run: {text}",
            "could-not-run",
            sha256(ascii(text).encode()).hexdigest(),
            "blocker",
            anywhere,
        )
        for text in dict.fromkeys(report.failures)
    ]
    for finding, target, places, fingerprint in placed_findings(report):
        text = f"{f'{target}: ' if target else ''}{finding.message}. Fix: {finding.remedy}"
        issues.append(_issue(text, finding.rule, fingerprint, _SEVERITIES[finding.severity], *places[:1]))
    return json_text(issues)


def _issue(text: str, check: str, fingerprint: str, severity: str, place: Location | None = None) -> Json:
    place = place or Location(".")
    return {
        "description": printable(text),
        "check_name": check,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": place.file, "lines": {"begin": place.line}},
    }
