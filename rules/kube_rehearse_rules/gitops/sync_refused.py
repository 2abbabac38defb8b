"""What Argo CD or Flux refuses before the server sees it."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule, severity_of
from kube_rehearse_rules.common.explaining import caveat_of, field_clause, refusal_problem

EXPLANATION = """
    Argo CD or Flux refuses the object itself, before it sends anything to the server.

    Flux fails in these cases:

    - A namespaced object has no namespace, and the Kustomization has no `targetNamespace`.
    - A ConfigMap or Secret in `postBuild.substituteFrom` is missing.
    - A `${` starts no valid variable, as often happens in a dashboard or a script.
    - A variable has an invalid name, or the text is no longer YAML once it is filled in. That happens to an
      unquoted `*.example.com` or cron schedule.
    - A label's value is not text. This is a warning: Flux applies the object, and drops all its labels.
    - A variable is not set. This is a warning: kustomize-controller fails the build from version 1.9, and
      earlier versions put in empty text.
    - A Secret is encrypted with SOPS, and the Kustomization has no `spec.decryption`. This is a warning, as a
      parent Kustomization may add it.

    Argo CD syncs nothing when a namespaced object has no namespace and the Application no destination
    namespace. It also fails when an object has both the `Force` and `ServerSideApply` sync options, without
    `Replace=true`.

    Both need a `name` and do not take `generateName`, except for Argo CD in a hook or with `Replace=true`.
"""


@rule("sync-refused", Severity.ERROR, "Argo CD or Flux refuses it before the server sees it", EXPLANATION)
def sync_refused(rehearsal: Rehearsal) -> Iterator[Problem]:
    for refusal in rehearsal.refusals:
        if refusal.reason is Reason.SYNC_REFUSED:
            severity, details = severity_of(refusal), caveat_of(refusal)
            yield Problem(refusal.message, refusal.hint, (), severity, details, object=refusal.culprit)
    for step, refusal in rehearsal.refused(Reason.SYNC_REFUSED):
        yield refusal_problem(step, refusal, field_clause(step, refusal), refusal.hint)
