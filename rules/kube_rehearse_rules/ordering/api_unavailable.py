from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.common.explaining import refusal_problem

EXPLANATION = """
The kind is served by an aggregated API server, and its APIService is not available. The cluster can then
neither read nor write objects of that kind.

Bring the backend up again. If it is gone for good, delete the APIService, which also unblocks the deletion
of Namespaces.
"""


@rule("api-unavailable", Severity.ERROR, "An object belongs to an aggregated API that is down.", EXPLANATION)
def api_unavailable(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.API_UNAVAILABLE):
        remedy = "bring that API's backend up and then apply; until then nothing can write this object"
        commands = (kubectl("describe", refusal.culprit),) if refusal.culprit else ()
        yield refusal_problem(step, refusal, f"{step.id} {refusal.message}", remedy, commands=commands)
