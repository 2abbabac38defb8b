"""What a rule is, and what it yields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from textwrap import dedent
from typing import NamedTuple

from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Force, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.steps import Step


class Spot(NamedTuple):
    """A field of a step's object, by its path in `step.after`."""

    step: Step
    path: FieldPath = ()
    label: str = ""
    """What is at this place, where a problem has several."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A finding before its positions are looked up. The first spot says which object it is about."""

    message: str
    remedy: str
    spots: tuple[Spot | Location, ...] = ()
    severity: Severity | None = None
    """Where it differs from the rule's own."""
    details: tuple[tuple[str, str], ...] = ()
    commands: tuple[str, ...] = ()
    object: ObjectId | None = None
    """For a problem with an object that the apply does not write."""


Check = Callable[[Rehearsal], Iterable[Problem]]


class Rule(NamedTuple):
    id: str
    severity: Severity
    summary: str
    explanation: str
    """Markdown, shown by `explain` and as the rule's page."""
    check: Check


def rule(rule_id: str, severity: Severity, summary: str, explanation: str) -> Callable[[Check], Rule]:
    """Make a rule of a function that reads a rehearsal and yields problems."""
    return lambda check: Rule(rule_id, severity, summary, dedent(explanation).strip(), check)


def severity_of(refusal: Refusal) -> Severity:
    """Only what is certain to fail is an error."""
    return Severity.ERROR if refusal.force is Force.CERTAIN else Severity.WARNING
