"""SARIF 2.1.0, within the limits of GitHub's code scanning."""

import os
import re
from urllib.parse import quote

from kube_rehearse.model.findings import Location
from kube_rehearse.model.report import Report
from kube_rehearse.model.rules import Rule
from kube_rehearse.model.values import Json
from kube_rehearse.reports.common.escaping import json_text, printable
from kube_rehearse.reports.common.places import Placed, full_text, placed_findings
from kube_rehearse.reports.common.unchecked import not_checked_lines
from kube_rehearse.version import __version__

_MOST_RESULTS = 25_000
_MOST_RELATED = 100
_LONGEST_DESCRIPTION = 1024


def render(report: Report) -> str:
    placed = sorted(placed_findings(report), key=lambda each: -each.finding.severity.rank)
    notices = [("error", failure) for failure in report.failures]
    if len(placed) > _MOST_RESULTS:
        notices.append(("error", f"{len(placed) - _MOST_RESULTS} findings are left out, past GitHub's limit"))
    notices += [("note", f"Not checked: {line}") for line in not_checked_lines(report)]
    invocation = {
        "executionSuccessful": not report.failures,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(printable(text))} for level, text in notices
        ],
    }
    driver = {
        "name": "kubectl-rehearse",
        "version": __version__,
        "rules": list(map(_rule, report.rules.values())),
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, placed[:_MOST_RESULTS])),
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json_text(log)


def _rule(rule: Rule) -> Json:
    explanation = rule.explanation or rule.summary
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary[:_LONGEST_DESCRIPTION]},
        "fullDescription": {
            "text": " ".join(explanation.partition("\n\n")[0].split())[:_LONGEST_DESCRIPTION]
        },
        "help": {"text": explanation, "markdown": explanation},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(placed: Placed) -> Json:
    finding, target, places, fingerprint = placed
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(f"{printable(target)}: {full_text(finding)}" if target else full_text(finding)),
        "locations": list(map(_location, places[:1])),
        "relatedLocations": [
            {"id": n, **_location(place)} for n, place in enumerate(places[1 : _MOST_RELATED + 1], 1)
        ],
        "partialFingerprints": {"primaryLocationLineHash": f"{fingerprint}:1"},
    }


def _message(text: str) -> Json:
    """In SARIF, brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _location(place: Location) -> Json:
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.line,
        "endColumn": place.column + max(1, place.length),
    }
    physical = {"artifactLocation": {"uri": quote(os.fsencode(place.file))}, "region": region}
    label = {"message": _message(printable(place.label))} if place.label else {}
    return {"physicalLocation": physical, **label}
