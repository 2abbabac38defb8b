from collections.abc import Iterator

from kube_rehearse.model.display import show
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.values import dig
from kube_rehearse_rules.common.explaining import field_clause, refusal_problem

EXPLANATION = """
The value fits the schema and the server still refuses it: a name that is too long, a port out of range,
a request above its limit, a mount with no volume, `1GB` as a quantity, a second Service port with no name,
a custom resource that breaks a CEL rule of its CRD.

Defaults are filled in first, so the value at fault may be one that the manifest does not show.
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
        yield refusal_problem(step, refusal, field_clause(step, refusal), remedy, details)
