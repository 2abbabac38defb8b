from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Step
from kube_rehearse_rules.common.explaining import MOST_SPOTS, caveat_of

EXPLANATION = """
RBAC does not let the deployer make this write. The deployer is the user of `--deployer` or `--as`, or the
`serviceAccountName` of a Flux Kustomization or HelmRelease. With none of these, the rule checks nothing.

RBAC also keeps a user from granting what they do not hold. To write a Role, the deployer needs every right in
it, or the verb `escalate`. To write a binding, it needs every right of the role, or the verb `bind`.

This is a warning, because a cluster may have other authorizers, and a user may be in groups that were not
given. It needs a state that holds all roles and bindings; otherwise the write is listed as not checked.
"""


@rule("deployer-forbidden", Severity.WARNING, "RBAC does not let the deployer make this write.", EXPLANATION)
def deployer_forbidden(rehearsal: Rehearsal) -> Iterator[Problem]:
    alike: dict[Refusal, list[Step]] = defaultdict(list)
    for step, refusal in rehearsal.refused(Reason.FORBIDDEN):
        alike[refusal].append(step)
    for refusal, steps in alike.items():
        others = f" and {len(steps) - 1} more" if len(steps) > 1 else ""
        remedy = "give the deployer that right, in a role that is bound to it before this apply"
        if refusal.cause is Cause.ESCALATION:
            remedy = f"give the deployer those rights, or `{refusal.hint}`, which lets it grant any"
        yield Problem(
            f"{steps[0].id}{others}: {refusal.party} {refusal.message}",
            remedy,
            tuple(map(Spot, steps[:MOST_SPOTS])),
            details=caveat_of(refusal),
        )
