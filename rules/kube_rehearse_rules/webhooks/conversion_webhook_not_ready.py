from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.common.explaining import by_step, refusal_problem

EXPLANATION = """
The server calls a CRD's conversion webhook whenever it writes an object in another version than the
storage version, or reads one that is stored in another version than the one asked for. There is no failure
policy: if the backend cannot answer, the request fails. An apply reads each object before it writes.

Bring the backend up first, or write the object in the version that it is stored in.
"""


@rule(
    "conversion-webhook-not-ready",
    Severity.ERROR,
    "A read or write needs a conversion webhook that cannot answer.",
    EXPLANATION,
)
def conversion_webhook_not_ready(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, (refusal, *_) in by_step(rehearsal.refused(Reason.CONVERSION_NOT_READY)):
        remedy = (
            "bring the backend up first, or correct the Service that the CRD names. "
            "If the versions differ only in name, conversion strategy None needs no backend; "
            "it converts no field"
        )
        if refusal.new in rehearsal.steps_by_object and refusal.force is not Force.CERTAIN:
            remedy = rehearsal.options.profile.words.backend_first
        details = (("webhook", f"named by {refusal.culprit}"),) if refusal.culprit else ()
        yield refusal_problem(step, refusal, f"{step.id} {refusal.message}", remedy, details)
