"""Runs the rules, and gives their problems positions."""

import os
import shlex
import traceback
from collections.abc import Iterable, Iterator

from kube_rehearse.model.changes import changes
from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.paths import FieldPath, format_path, translate
from kube_rehearse.model.redaction import redacted
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Rule, Spot
from kube_rehearse.model.values import dig


def find(
    rehearsal: Rehearsal, rules: Iterable[Rule], *, located: bool = True
) -> tuple[list[Finding], list[str]]:
    """The findings, worst first, and a line for each rule that crashed."""
    findings, crashes = [], []
    for rule in rules:
        try:
            for problem in rule.check(rehearsal):
                places = tuple(dict.fromkeys(_places(problem))) if located else ()
                findings.append(_finding(rule, rehearsal.cluster_flags, problem, places))
        except (Exception, SystemExit) as error:  # one broken rule must not hide what the others find
            if os.environ.get("REHEARSE_DEBUG"):
                traceback.print_exc()
            crashes.append(f"rule {rule.id} crashed with {type(error).__name__}; its findings are missing")
    return sorted(redacted(findings, rehearsal), key=_worst_first), crashes


def _finding(
    rule: Rule, cluster_flags: tuple[str, ...], problem: Problem, places: tuple[Location, ...]
) -> Finding:
    subject = next((spot for spot in problem.spots if isinstance(spot, Spot)), None)
    about_subject = subject is not None and problem.object in (None, subject.step.id)
    return Finding(
        rule.id,
        problem.severity or rule.severity,
        problem.message,
        problem.remedy,
        problem.object or (subject.step.id if subject else None),
        subject.step.api_version if subject and about_subject else None,
        (format_path(subject.path) or None) if subject else None,
        problem.details,
        tuple(aimed(command, cluster_flags) for command in problem.commands),
        places,
    )


def aimed(command: str, cluster_flags: tuple[str, ...]) -> str:
    """A printed command goes to the cluster that was read, whatever the current context."""
    program, _, rest = command.partition(" ")
    return f"{shlex.join([program, *cluster_flags])} {rest}" if program == "kubectl" else command


def _places(problem: Problem) -> Iterator[Location]:
    for place in filter(None, map(_locate, problem.spots)):
        yield from (place._replace(related=()), *place.related)


def _locate(spot: Spot | Location) -> Location | None:
    if isinstance(spot, Location):
        return spot
    manifest = spot.step.manifest
    if manifest is None:
        return None
    path = _changed_part(spot) if manifest.origin.template else spot.path
    path = translate(path, spot.step.after or manifest.body, manifest.body)
    place = manifest.origin.locate(path or ("metadata", "name"))
    return place._replace(label=spot.label or place.label)


def _changed_part(spot: Spot) -> FieldPath:
    """In a chart, the label that changes a selector is often written in another file than `selector:`."""
    old, new = dig(spot.step.before, *spot.path), dig(spot.step.after, *spot.path)
    found = changes(old, new, spot.path) if spot.path and old and new else ()
    return next((change.path for change in found if change.new is not None), spot.path)


def _worst_first(finding: Finding) -> tuple[int, str, int]:
    first = finding.locations[0] if finding.locations else Location("")
    return -finding.severity.rank, first.file, first.line
