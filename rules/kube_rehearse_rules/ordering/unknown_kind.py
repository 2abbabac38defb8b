from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.common.explaining import refusal_problem

EXPLANATION = """
Neither the cluster nor the input defines this kind in this version. It is misspelt, its CRD is not installed,
or the API is newer than the server or switched off.

If the CRD is installed some other way before the apply, give it with `--crds`. With `--base`, `--offline` or
a partial dump, we cannot know which CRDs the cluster has, so an unknown custom kind is only listed as not
checked.
"""


@rule("unknown-kind", Severity.ERROR, "A kind or version that nothing defines.", EXPLANATION)
def unknown_kind(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.KIND_UNKNOWN):
        remedy = (
            "check its spelling, or install what defines it first; "
            "if its CRD is installed some other way, give that with --crds"
        )
        message = f"{step.id}: {step.api_version} {step.id.kind} {refusal.message}"
        yield refusal_problem(
            step, refusal, message, f"did you mean {refusal.hint}?" if refusal.hint else remedy
        )
