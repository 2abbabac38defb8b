"""Puts a refusal into words."""

from collections.abc import Iterable, Iterator

from kube_rehearse.model.changes import Change
from kube_rehearse.model.display import show_change
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Force, Refusal
from kube_rehearse.model.rules import Problem, Spot, severity_of
from kube_rehearse.model.steps import Step

Details = tuple[tuple[str, str], ...]

MOST_SPOTS = 20
"""A finding about many objects gives the positions of this many."""


def refusal_problem(
    step: Step,
    refusal: Refusal,
    message: str,
    remedy: str,
    details: Details = (),
    commands: tuple[str, ...] = (),
) -> Problem:
    spots = (Spot(step, refusal.path),)
    return Problem(message, remedy, spots, severity_of(refusal), (*details, *caveat_of(refusal)), commands)


def caveat_of(refusal: Refusal) -> Details:
    return (("not certain", refusal.caveat),) if refusal.force is Force.POSSIBLE else ()


def field_clause(step: Step, refusal: Refusal) -> str:
    """Such as `Deployment shop/web: spec.replicas must not be negative`."""
    return (
        f"{step.id}: {format_path(refusal.path)} {refusal.message}"
        if refusal.path
        else f"{step.id} {refusal.message}"
    )


def change_details(step: Step, changes: Iterable[Change], label: str = "changes", most: int = 6) -> Details:
    lines = [f"{format_path(path)}: {show_change(step.id, path, old, new)}" for path, old, new in changes]
    shown = lines[:most] + ([f"and {len(lines) - most} more"] if len(lines) > most else [])
    return tuple((label if number == 0 else "", line) for number, line in enumerate(shown))


def by_step(refused: Iterable[tuple[Step, Refusal]]) -> Iterator[tuple[Step, list[Refusal]]]:
    grouped: dict[Step, list[Refusal]] = {}
    for step, refusal in refused:
        grouped.setdefault(step, []).append(refusal)
    return iter(grouped.items())
