from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig
from kube_rehearse_rules.common.explaining import field_clause, refusal_problem

EXPLANATION = """
A field is unknown, has the wrong type, or is required and missing.

kubectl refuses an unknown field. Helm 3 and Argo CD's client-side apply let the server drop it, so the
setting silently has no effect; that is a warning. It is also a warning when the server's version is not
known, as a newer one may have the field; `--kube-version` settles it.

A wrong type is often YAML's doing: unquoted, `yes`, `on`, `0644` and `1234e56` are not text.
"""


@rule("schema", Severity.ERROR, "A field is unknown, has the wrong type or is missing.", EXPLANATION)
def schema(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.UNKNOWN_FIELD, Reason.WRONG_TYPE, Reason.REQUIRED):
        if refusal.is_malformed:
            continue
        dropped = (
            (("outcome", "the server drops it, with a warning"),) if refusal.force is Force.TOLERATED else ()
        )
        yield refusal_problem(step, refusal, field_clause(step, refusal), _remedy(step, refusal), dropped)


def _remedy(step: Step, refusal: Refusal) -> str:
    if refusal.reason is Reason.UNKNOWN_FIELD:
        return (
            f"did you mean {refusal.hint}?" if refusal.hint else "remove the field, or check its indentation"
        )
    if refusal.reason is Reason.REQUIRED:
        return refusal.hint or "add the field"
    written = dig(step.manifest.body if step.manifest else None, *refusal.path)
    if isinstance(written, int | float) and refusal.wants_text:
        return f"put it in quotes: YAML reads it as a {'boolean' if isinstance(written, bool) else 'number'}"
    return refusal.hint or "give it a value of that type"
