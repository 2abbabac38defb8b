"""What Argo CD or Flux refuses before the server sees it."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule, severity_of
from kube_rehearse_rules.common.explaining import caveat_of, field_clause, refusal_problem

EXPLANATION = """
    The controller itself turns the object down.

    Flux fails when a namespaced object has no namespace and the Kustomization no `targetNamespace`, when a
    `postBuild.substituteFrom` source is missing, and when a `${` is no valid variable, as in a dashboard or a
    script. Two more are warnings, as they hang on what the input does not show: an unset variable, which
    fails the build from kustomize-controller 1.9 and is empty text before, and a SOPS-encrypted Secret with
    no `spec.decryption`.

    Argo CD fails when `Force` meets `ServerSideApply` on an object that has no `Replace=true`.

    Neither takes `generateName` in place of a name, except Argo CD in a hook or with `Replace=true`.
"""


@rule("sync-refused", Severity.ERROR, "Argo CD or Flux refuses it before the server sees it", EXPLANATION)
def sync_refused(rehearsal: Rehearsal) -> Iterator[Problem]:
    for refusal in rehearsal.refusals:
        if refusal.reason is Reason.SYNC_REFUSED:
            severity, details = severity_of(refusal), caveat_of(refusal)
            yield Problem(refusal.message, refusal.hint, (), severity, details, object=refusal.culprit)
    for step, refusal in rehearsal.refused(Reason.SYNC_REFUSED):
        yield refusal_problem(step, refusal, field_clause(step, refusal), refusal.hint)
