"""JUnit XML: a suite for each target, and a test case for each object or finding without one."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kube_rehearse.model.findings import Finding
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.steps import Action
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse.reports.common.places import full_text
from kube_rehearse.reports.common.summary import NOT_REHEARSED

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="kubectl-rehearse")
    root.extend(_suite(result, report) for result in report.results)
    if report.failures:
        suite = SubElement(root, "testsuite", name="could not run")
        for failure in map(printable, report.failures):
            SubElement(
                SubElement(suite, "testcase", name=failure, classname="rehearse"), "error", message=failure
            )
    for holder in (root, *root):
        holder.attrib.update({name: str(len(holder.findall(f".//{tag}"))) for name, tag in _COUNTED.items()})
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def _suite(result: TargetResult, report: Report) -> Element:
    suite_name = printable(result.name or "rehearse")
    steps = {str(step.id): step for step in result.rehearsal.steps}
    about = defaultdict(list)
    for finding in result.findings:
        about[str(finding.object) if finding.object else finding.message].append(finding)
    suite = Element("testsuite", name=suite_name)
    for name in {**steps, **about}:
        case = SubElement(suite, "testcase", name=printable(name), classname=suite_name)
        failing = list(filter(report.fails_on, about[name]))
        if failing:
            failure = SubElement(case, "failure", type=failing[0].rule, message=printable(failing[0].message))
            failure.text = _described(about[name])
            continue
        if omissions := [finding for finding in about[name] if finding.rule == NOT_REHEARSED]:
            SubElement(case, "skipped", message=printable(omissions[0].message))
        elif name in steps and steps[name].action is Action.UNKNOWN:
            SubElement(case, "skipped", message=printable(steps[name].why))
        if about[name]:
            SubElement(case, "system-out").text = _described(about[name])
    return suite


def _described(findings: list[Finding]) -> str:
    return "\n\n".join(
        f"{finding.severity}[{finding.rule}]: {full_text(finding)}"
        + "".join(
            f"\nat {printable(place.file)}:{place.line}:{place.column} {printable(place.label)}".rstrip()
            for place in finding.locations
        )
        for finding in findings
    )
