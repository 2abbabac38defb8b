from collections.abc import Iterator
from dataclasses import replace

from kube_rehearse.model.display import show
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Cause, Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import dig
from kube_rehearse_rules.common.explaining import field_clause, refusal_problem

EXPLANATION = """
The value fits the schema and the server still refuses it: a name that is too long, a port out of range,
a request above its limit, a mount with no volume, `1GB` as a quantity, a second Service port with no name,
a custom resource that breaks a CEL rule of its CRD.

Defaults are filled in first, so the value at fault may be one that the manifest does not show.

The server stores a CRD even if one of its names is taken in its group, and then does not serve that name.
This is a warning, and an error where the applier waits for the CRD and so fails.
"""


@rule("invalid-value", Severity.ERROR, "A value fits the schema and is still refused.", EXPLANATION)
def invalid_value(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.INVALID, Reason.WRONG_TYPE):
        if refusal.reason is Reason.WRONG_TYPE and not refusal.is_malformed:
            continue
        value = dig(step.after, *refusal.path)
        details = (
            (("value", show(step.id, refusal.path, value)),) if isinstance(value, str | int | float) else ()
        )
        remedy = refusal.hint or "correct the value; until then the server stores nothing of this object"
        problem = refusal_problem(step, refusal, field_clause(step, refusal), remedy, details)
        if refusal.cause is Cause.NAMES_NOT_ACCEPTED and _fails_on_such_a_crd(rehearsal.options):
            outcome = ("outcome", f"{rehearsal.options.profile.title} waits for the CRD, and fails")
            problem = replace(problem, severity=Severity.ERROR, details=(*problem.details, outcome))
        yield problem


def _fails_on_such_a_crd(options: ApplyOptions) -> bool:
    """Flux always waits for CRDs, and Helm 4 with --wait. Helm 3's wait passes over a conflict of names."""
    return options.profile.judges_by_kstatus and (options.wait or not options.profile.keeps_release)
