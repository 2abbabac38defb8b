from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.common.explaining import refusal_problem

EXPLANATION = """
The manifest uses a built-in API version that the server no longer serves. Objects that exist are not
lost: the server serves them in the newer version.

Move the manifest to the replacement. Its fields may differ, as they do for Ingress and CRDs. Where the
server's version is not known this is a warning; `--kube-version` settles it.
"""


@rule("removed-api", Severity.ERROR, "A built-in API version that the server no longer serves.", EXPLANATION)
def removed_api(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.API_REMOVED):
        remedy = "remove the object: the kind has no successor"
        if refusal.hint:
            remedy = f"use {refusal.hint}, whose fields may differ; the live object stays the same one"
        yield refusal_problem(step, refusal, f"{step.id}: {step.api_version} {refusal.message}", remedy)
