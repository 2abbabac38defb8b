"""Puts stalled rollouts into words, for the two rules that report them."""

from collections.abc import Iterator

from kube_rehearse.controllers.outlook import Outlook
from kube_rehearse.model.display import count
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot
from kube_rehearse.model.stalls import Obstacle, Stall
from kube_rehearse.model.steps import Step
from kube_rehearse_rules.common.explaining import MOST_SPOTS

_MOST_CAUSES = 8


def stall_problems(
    rehearsal: Rehearsal, outlook: Outlook, obstacle: Obstacle, what: str
) -> Iterator[Problem]:
    """One for each workload. `what` follows its name, as in "cannot create its pods"."""
    for step, found in outlook.stalls.items():
        stalls = [stall for stall in found if stall.obstacle is obstacle]
        if certain := [stall for stall in stalls if not stall.doubt] or stalls:
            yield _problem(rehearsal, step, certain, what)


def _problem(rehearsal: Rehearsal, step: Step, stalls: list[Stall], what: str) -> Problem:
    first, *others = stalls
    details = [("quota", first.amounts)] if first.amounts else []
    details += [("also", stall.why) for stall in others[:_MOST_CAUSES]]
    details += [("and", count(len(others) - _MOST_CAUSES, "more cause"))] if others[_MOST_CAUSES:] else []
    severity, remedies = None, list(dict.fromkeys(stall.remedy for stall in stalls))
    if first.doubt:
        severity = Severity.NOTE
        details.append(("not certain", first.doubt))
    elif any(stall.fails_wait for stall in stalls):
        severity = Severity.ERROR
        awaited = f"this {step.hook} hook" if step.hook else "it"
        details.append(("outcome", f"{rehearsal.options.profile.title} waits for {awaited}, and gives up"))
    spots = [Spot(step, stall.path) for stall in stalls[:MOST_SPOTS]]
    causes = rehearsal.steps_by_object.get(first.culprit, []) if first.culprit else []
    if step.hook and causes and rehearsal.steps.index(causes[0]) > rehearsal.steps.index(step):
        remedies = [hook_remedy(rehearsal, step, causes[0])]
    spots += [Spot(cause, label="the cause") for cause in causes[-1:]]
    message = f"{step.id} {what}: {first.why}"
    return Problem(message, "; ".join(remedies[:_MOST_CAUSES]), tuple(spots), severity, tuple(details))


def hook_remedy(rehearsal: Rehearsal, hook: Step, needed: Step) -> str:
    annotation = rehearsal.options.profile.words.hook_annotation
    return (
        f"make {needed.id} an earlier hook, with {annotation} and a lower weight or wave, though a hook is "
        f"never pruned; or run {hook.id} after the other objects are written"
    )
