"""What Argo CD or Flux refuses before the server sees it."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of

EXPLANATION = """
    The controller itself turns the object down.

    Flux fails when a namespaced object has no namespace and the Kustomization no `targetNamespace`, when a
    `postBuild.substituteFrom` source is missing, and when a `${` is no valid variable, as in a dashboard or a
    script. Two more are warnings, as they hang on what the input does not show: an unset variable, which
    fails the build from kustomize-controller 1.9 and is empty text before, and a SOPS-encrypted Secret with
    no `spec.decryption`.

    Argo CD fails when `Force` meets `ServerSideApply` on an object that has no `Replace=true`.
"""


@rule("sync-refused", Severity.ERROR, "Argo CD or Flux refuses it before the server sees it", EXPLANATION)
def sync_refused(rehearsal: Rehearsal) -> Iterator[Problem]:
    for refusal in rehearsal.refusals:
        if refusal.reason is Reason.SYNC_REFUSED:
            yield _problem(refusal.message, refusal, ())
    for step, refusal in rehearsal.refused(Reason.SYNC_REFUSED):
        subject = f"{step.id}: {format_path(refusal.path)}" if refusal.path else str(step.id)
        yield _problem(f"{subject} {refusal.message}", refusal, (Spot(step, refusal.path),))


def _problem(message: str, refusal: Refusal, spots: tuple[Spot, ...]) -> Problem:
    details = (("unsure", refusal.caveat),) if refusal.caveat else ()
    return Problem(message, refusal.hint, spots, severity_of(refusal), details, object=refusal.culprit)
