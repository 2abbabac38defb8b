from collections.abc import Iterator
from dataclasses import replace

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse_rules.common.explaining import caveat_of, refusal_problem

EXPLANATION = """
The server creates nothing in a Namespace that does not exist or is being deleted. kubectl sends objects in
the order given, so a Namespace in a file that sorts late comes too late. Helm, Argo CD and Flux send
Namespaces first.

With `--base` or `--offline` the Namespace may exist already. One that comes too late is then a warning, and
one that is not in the input is listed as not checked.
"""


@rule("namespace-missing", Severity.ERROR, "An object is sent to a Namespace that is not there.", EXPLANATION)
def namespace_missing(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.NAMESPACE_MISSING):
        message = f"{step.id} cannot be created: {refusal.culprit} {refusal.message}"
        problem = refusal_problem(step, refusal, message, _remedy(refusal, rehearsal))
        definitions = rehearsal.steps_by_object.get(refusal.culprit, []) if refusal.culprit else []
        yield replace(
            problem, spots=(*problem.spots, *(Spot(one, label="defined here") for one in definitions[:1]))
        )
    for refusal in rehearsal.refusals:
        if refusal.reason is Reason.NAMESPACE_MISSING:
            message = f"the release cannot be recorded: {refusal.culprit} {refusal.message}"
            remedy = _remedy(refusal, rehearsal)
            yield Problem(
                message, remedy, (), severity_of(refusal), caveat_of(refusal), object=refusal.culprit
            )


def _remedy(refusal: Refusal, rehearsal: Rehearsal) -> str:
    if refusal.cause is Cause.TERMINATING:
        return "wait until the Namespace is gone, then create it again; everything in it is lost"
    if refusal.cause is Cause.COMES_LATER or not rehearsal.options.profile.is_kubectl:
        return rehearsal.options.profile.words.namespace_first
    return "check its spelling, or add the Namespace before the objects that are in it"
