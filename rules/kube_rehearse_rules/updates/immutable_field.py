from collections.abc import Iterator

from kube_rehearse.model.changes import Change, changes
from kube_rehearse.model.display import count
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig
from kube_rehearse_rules.common.explaining import MOST_SPOTS, by_step, caveat_of, change_details, field_clause
from kube_rehearse_rules.common.remedies.delete_and_create import remedy_for
from kube_rehearse_rules.common.selector_fields import is_about_selector

EXPLANATION = """
The server forbids this change to an existing object. Examples are most of a StatefulSet's spec, a Job's
template, a binding's `roleRef`, a Secret's type, and a field that a CRD guards with a transition rule. The
finding names the field that changed, which the server's own message does not do for a StatefulSet.

Values are compared after merging and defaulting, so writing out a default value is no change.

Keep the live value, or replace the object. The finding gives the commands for that, and their cost.
"""


@rule("immutable-field", Severity.ERROR, "An update changes a field that cannot change.", EXPLANATION)
def immutable_field(rehearsal: Rehearsal) -> Iterator[Problem]:
    refused = (pair for pair in rehearsal.refused(Reason.IMMUTABLE) if not is_about_selector(*pair))
    for step, refusals in by_step(refused):
        worst = min(refusals, key=lambda refusal: refusal.force.value)
        differences = [_differences(step, refusal) for refusal in refusals]
        spots = [
            Spot(step, found[0].path if len(found) == 1 else r.path)
            for r, found in zip(refusals, differences, strict=True)
        ]
        remedy, commands = _remedy(step, refusals, rehearsal)
        others = f" (and {count(len(refusals) - 1, 'more field')})" if len(refusals) > 1 else ""
        yield Problem(
            field_clause(step, worst) + others,
            remedy,
            tuple(spots[:MOST_SPOTS]),
            severity_of(worst),
            (*change_details(step, (change for found in differences for change in found)), *caveat_of(worst)),
            commands,
        )


def _remedy(step: Step, refusals: list[Refusal], rehearsal: Rehearsal) -> tuple[str, tuple[str, ...]]:
    if all(refusal.path[:1] == ("metadata",) and len(refusal.path) == 2 for refusal in refusals):
        return "leave it out, which costs nothing: the server sets it", ()
    return remedy_for(step, rehearsal, "keep the live value, which costs nothing")


def _differences(step: Step, refusal: Refusal) -> list[Change]:
    if refusal.old is None and refusal.new is None:
        return list(changes(dig(step.before, *refusal.path), dig(step.after, *refusal.path), refusal.path))
    return list(changes(refusal.old, refusal.new, refusal.path))
