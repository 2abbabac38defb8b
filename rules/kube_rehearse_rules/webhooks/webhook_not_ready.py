from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Step
from kube_rehearse_rules.common.explaining import MOST_SPOTS, by_step, caveat_of, refusal_problem

EXPLANATION = """
A webhook with `failurePolicy: Fail`, the default, intercepts this write, and its backend cannot answer.
Matching is the server's own: rules, scope, namespace and object selectors, and match conditions.

If the webhook is installed and its Service is missing or has no ready endpoint, the write is refused. If
the webhook arrives in the same apply, or its only pod restarts in it, the outcome is a race; that is one
warning, which names the objects at risk.

Apply the intercepted objects after the backend is ready. Remove a webhook that has outlived its backend.
"""


@rule(
    "webhook-not-ready",
    Severity.ERROR,
    "A webhook that must answer a write cannot be reached.",
    EXPLANATION,
)
def webhook_not_ready(rehearsal: Rehearsal) -> Iterator[Problem]:
    races: dict[ObjectId | None, list[tuple[Step, Refusal]]] = defaultdict(list)
    for step, refusals in by_step(rehearsal.refused(Reason.WEBHOOK_NOT_READY)):
        refusal = min(refusals, key=lambda refusal: refusal.force)
        if refusal.force is Force.CERTAIN:
            yield _refused(step, refusal, rehearsal)
        else:
            races[refusal.culprit].append((step, refusal))
    for at_risk in races.values():
        yield _race(at_risk, rehearsal)


def _refused(step: Step, refusal: Refusal, rehearsal: Rehearsal) -> Problem:
    message = f"{step.id} is refused, as webhook {refusal.party} cannot answer"
    details = (("webhook", f"in {refusal.culprit}, with failurePolicy: Fail"), ("backend", refusal.message))
    if refusal.new in rehearsal.steps_by_object or refusal.culprit is None:
        return refusal_problem(step, refusal, message, rehearsal.options.profile.words.backend_first, details)
    remedy = (
        "bring the backend up first. If it is gone for good, delete the webhook; "
        "what it checked then goes unchecked"
    )
    return refusal_problem(step, refusal, message, remedy, details, (kubectl("delete", refusal.culprit),))


def _race(at_risk: list[tuple[Step, Refusal]], rehearsal: Rehearsal) -> Problem:
    steps, refusal = [step for step, _ in at_risk], at_risk[0][1]
    subject = steps[0].id if len(steps) == 1 else count(len(steps), "object")
    return Problem(
        f"{subject} may be refused, as webhook {refusal.party} may be unable to answer",
        rehearsal.options.profile.words.backend_first,
        tuple(map(Spot, steps[:MOST_SPOTS])),
        Severity.WARNING,
        (
            ("at risk", some((step.id for step in steps), MOST_SPOTS)),
            ("webhook", f"in {refusal.culprit}, with failurePolicy: Fail"),
            ("backend", refusal.message),
            *caveat_of(refusal),
        ),
    )
