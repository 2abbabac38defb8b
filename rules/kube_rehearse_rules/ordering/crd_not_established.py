from collections.abc import Iterator
from dataclasses import replace

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse_rules.common.explaining import refusal_problem

EXPLANATION = """
A custom resource is in the same apply as its CRD, or as the version of the CRD that it uses. kubectl and
Helm look up every kind before their first write, so the resource is refused even when it comes after the
CRD. kubectl creates the CRD all the same, which is why a second run works and the fault goes unnoticed
until the next new cluster.

With `--base` or `--offline` the CRD may be installed already, so the finding is a warning.
"""


@rule(
    "crd-not-established", Severity.ERROR, "A custom resource is sent before its CRD is served.", EXPLANATION
)
def crd_not_established(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.CRD_NOT_ESTABLISHED):
        problem = refusal_problem(
            step,
            refusal,
            f"{step.id} {refusal.message}",
            rehearsal.options.profile.words.crd_first,
            (("defined by", f"{refusal.culprit}, in this same apply"),),
        )
        definitions = rehearsal.steps_by_object.get(refusal.culprit, []) if refusal.culprit else []
        yield replace(
            problem, spots=(*problem.spots, *(Spot(one, label="defined here") for one in definitions[:1]))
        )
