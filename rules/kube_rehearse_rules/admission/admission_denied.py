from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Cause, Force, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse.model.steps import Step
from kube_rehearse_rules.common.explaining import MOST_SPOTS, caveat_of

EXPLANATION = """
The object is valid, and the cluster's admission still refuses the write.

- A Pod breaks the Pod Security level that its Namespace enforces.
- The write would exceed a ResourceQuota, or a container does not state a resource that a quota counts.
  Only the increase is charged, in the order of the apply. Each of Helm's release records counts as a Secret.
- A ValidatingAdmissionPolicy denies it. The finding quotes the policy's own message.
- Its CRD is being deleted, or the apply deletes one of the objects that the server protects.

It is a warning when a mutating webhook may change the object first, and when the policy arrives in the same
apply, as a policy takes about a second to have effect. It is a note where the server only warns: under a
binding with the action `Warn`, or the Namespace label `pod-security.kubernetes.io/warn`.

The pods of a workload are refused later, when its controller creates them. `pods-refused` reports those.
"""


@rule("admission-denied", Severity.ERROR, "Pod Security, a quota or a policy refuses the write.", EXPLANATION)
def admission_denied(rehearsal: Rehearsal) -> Iterator[Problem]:
    alike: dict[tuple[object, ...], list[tuple[Step, Refusal]]] = defaultdict(list)
    for step, refusal in rehearsal.refused(Reason.ADMISSION_DENIED):
        alike[step, refusal.cause, refusal.culprit, refusal.party, refusal.force].append((step, refusal))
    for group in alike.values():
        yield _problem(group[0][0], [refusal for _, refusal in group])


def _problem(step: Step, refusals: list[Refusal]) -> Problem:
    first = refusals[0]
    only_warns = first.force is Force.TOLERATED and not first.caveat
    message, label, remedy = _words(step, first)
    lines = (
        dict.fromkeys(f"{format_path(one.path)} {one.message}".strip() for one in refusals) if label else {}
    )
    details = [("" if number else label, line) for number, line in enumerate(lines)]
    if first.force is Force.TOLERATED:
        details.append(("outcome", first.caveat or "the server stores it, with a warning"))
    return Problem(
        message,
        "; ".join(dict.fromkeys(one.hint for one in refusals if one.hint)) or remedy,
        tuple(dict.fromkeys(Spot(step, one.path) for one in refusals[:MOST_SPOTS])),
        Severity.NOTE if only_warns else severity_of(first),
        (*details, *caveat_of(first)),
    )


def _words(step: Step, refusal: Refusal) -> tuple[str, str, str]:
    """The message, the label of the refusals' own lines, and the remedy where the server's model has none."""
    culprit, party = refusal.culprit, refusal.party
    match refusal.cause:
        case Cause.POD_SECURITY:
            remedy = f"change these fields, or relax the pod-security.kubernetes.io labels of {culprit}"
            return f"{step.id} breaks the Pod Security level {party} of {culprit}", "fields", remedy
        case Cause.POLICY:
            remedy = f"change the object as the policy asks, or exclude it in the binding {party}"
            return f"{step.id} breaks {culprit}", "policy says", remedy
        case Cause.QUOTA_EXCEEDED:
            remedy = "ask for less, delete what the namespace no longer needs, or raise the quota"
            return f"{step.id} exceeds {culprit}", "the write", remedy
        case Cause.QUOTA_NEEDS_RESOURCES:
            return f"{step.id} does not state the resources that {culprit} counts", "fields", ""
        case _:
            return f"{step.id} {refusal.message}", "", ""
