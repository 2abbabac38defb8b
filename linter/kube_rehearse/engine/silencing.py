"""Applies severities, ignores and the baseline to findings. None of it changes the plan."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import escape

from kube_rehearse.config.baseline import fingerprint
from kube_rehearse.config.document import did_you_mean
from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.objects import ObjectId, annotations_of
from kube_rehearse.model.policy import IdleIgnore, Ignore, Policy
from kube_rehearse.model.rehearsal import Rehearsal

ANNOTATION = "kubectl-rehearse/ignore"
_APPLICATION = re.compile(r"/(?:Kustomization|HelmRelease|Application|ApplicationSet|FluxInstance)/")


class Silencer:
    """Lives for a whole run, as a configured ignore is unused only if no target uses it."""

    def __init__(self, policy: Policy, rule_ids: Collection[str]) -> None:
        self._policy, self._rule_ids = policy, rule_ids
        self._baseline = Counter(policy.baseline)
        self._used: set[Ignore] = set()

    def sift(
        self, findings: list[Finding], target: str | None, inline: list[Ignore]
    ) -> tuple[list[Finding], Counter[str]]:
        """The findings that are left, and how many were silenced by what."""
        by_place = defaultdict(list)
        for ignore in inline:
            by_place[ignore.object or ignore.line].append(ignore)
        kept: list[Finding] = []
        silenced: Counter[str] = Counter()
        for found in findings:
            severity = self._policy.severities.get(found.rule, found.severity)
            if severity is None:
                continue
            finding = found if severity is found.severity else found._replace(severity=severity)
            places = [
                escape(_names(finding.object)[0]) if finding.object else None,
                *(at.line for at in finding.locations),
            ]
            nearby = [ignore for place in places for ignore in by_place.get(place, ())] if inline else []
            matching = [
                i for i in (*self._policy.ignores, *nearby) if i.reason and _matches(i, finding, target)
            ]
            self._used.update(matching)
            if matching:
                silenced["ignored"] += 1
            elif self._take_from_baseline(finding, target):
                silenced["in the baseline"] += 1
            else:
                kept.append(finding)
        return kept, silenced

    def idle(
        self, ignores: Collection[Ignore], *, may_be_used_elsewhere: bool = False
    ) -> Iterator[IdleIgnore]:
        for ignore in ignores:
            if misspelt := next((rule for rule in ignore.rules if rule not in self._rule_ids), None):
                yield IdleIgnore(
                    ignore, f"names {misspelt!r}, which is no rule{did_you_mean(misspelt, self._rule_ids)}"
                )
            elif not ignore.reason:
                yield IdleIgnore(ignore, "gives no reason, and so has no effect")
            elif ignore not in self._used and not may_be_used_elsewhere:
                yield IdleIgnore(ignore)

    def _take_from_baseline(self, finding: Finding, target: str | None) -> bool:
        if not self._baseline:
            return False
        key = fingerprint(finding, target, self._policy.root)
        self._baseline[key] -= 1
        return self._baseline[key] >= 0


def inline_ignores(rehearsal: Rehearsal) -> list[Ignore]:
    """Annotations and comments, both of the form `RULE, RULE: reason`."""
    ignores = [
        replace(_parse(text, place), path=escape(place.file), line=place.line)
        for place, text in dict.fromkeys(rehearsal.input.ignore_comments)
    ]
    for manifest, step in rehearsal.last_step_of.items():
        if text := annotations_of(manifest.body).get(ANNOTATION):
            place = manifest.origin.locate(("metadata", "annotations", ANNOTATION))
            name = escape(_names(step.id)[0])
            ignores += [
                replace(_parse(line, place), object=name) for line in str(text).splitlines() if line.strip()
            ]
    return ignores


def _parse(text: str, place: Location) -> Ignore:
    rules, _, reason = text.lstrip(": ").partition(":")
    return Ignore(tuple(rule.strip() or "(none)" for rule in rules.split(",")), reason.strip(), place)


def _matches(ignore: Ignore, finding: Finding, target: str | None) -> bool:
    if ignore.rules and finding.rule not in ignore.rules:
        return False
    if ignore.target not in (None, target) and not _is_application_of(target, ignore.target):
        return False
    if ignore.object and not (
        finding.object and any(fnmatchcase(name, ignore.object) for name in _names(finding.object))
    ):
        return False
    return ignore.path is None or any(
        ignore.line in (None, place.line) and _is_under(place.file, ignore.path)
        for place in finding.locations
    )


def _is_application_of(target: str | None, cluster: str | None) -> bool:
    """A configured target's name may have slashes too, and is matched only whole."""
    return f"{target}".startswith(f"{cluster}/") and _APPLICATION.search(f"{target}") is not None


def _names(object_id: ObjectId) -> tuple[str, str]:
    _, kind, namespace, name = object_id
    return "/".join(filter(None, (kind, namespace, name))), f"{kind}/{name}"


def _is_under(file: str, pattern: str) -> bool:
    return pattern == "." or any(
        fnmatchcase(name, glob)
        for name in (file, os.path.relpath(file))
        for glob in (pattern, f"{pattern}/*")
    )
