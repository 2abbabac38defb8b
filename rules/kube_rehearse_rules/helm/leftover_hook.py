"""A hook whose object is still there from an earlier run."""

from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import HOOK_DELETE_POLICY
from kube_rehearse.model.objects import CRD
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import JOB
from kube_rehearse_rules.common.explaining import caveat_of

EXPLANATION = """
    Helm creates a hook's object each time the hook runs. It first deletes the object of the last run only if
    `helm.sh/hook-delete-policy` is absent or lists `before-hook-creation`, and it never deletes a CRD. With
    any other policy, an object that an earlier run left behind makes the hook fail with "already exists".

    Under server-side apply, Helm 4 patches the old object instead. For a Job that is a warning, because the
    Job has finished and does not run again.
"""
_POLICY = ("metadata", "annotations", HOOK_DELETE_POLICY)
_ADD_POLICY = (
    f"add before-hook-creation to {HOOK_DELETE_POLICY}; the last run's object and its logs are then lost"
)


@rule("helm-leftover-hook", Severity.ERROR, "A hook whose object is left from an earlier run.", EXPLANATION)
def helm_leftover_hook(rehearsal: Rehearsal) -> Iterator[Problem]:
    if not rehearsal.options.profile.keeps_release:
        return
    for step, refusal in rehearsal.refused(Reason.ALREADY_EXISTS):
        if not step.hook or not (rehearsal.before.get(step.id) or _ran_earlier(step, rehearsal)):
            continue
        is_crd = step.id.group_kind == CRD
        yield Problem(
            f"{step.id} already exists, so Helm cannot create it as a {step.hook} hook",
            "move the CRD to crds/, where Helm installs it once and never upgrades it"
            if is_crd
            else _ADD_POLICY,
            (Spot(step, _POLICY),),
            severity_of(refusal),
            caveat_of(refusal),
            () if is_crd or _ran_earlier(step, rehearsal) else (kubectl("delete", step.id),),
        )
    for step in rehearsal.steps_of(JOB):
        if step.hook and step.action in (Action.UPDATE, Action.UNCHANGED):
            message = f"{step.id} already exists, so this {step.hook} hook does not run again"
            yield Problem(message, _ADD_POLICY, (Spot(step, _POLICY),), Severity.WARNING)


def _ran_earlier(step: Step, rehearsal: Rehearsal) -> bool:
    """One hook may name both events of a run."""
    earlier = rehearsal.steps_by_object[step.id][:2]
    return any(other.manifest is step.manifest and other.hook != step.hook for other in earlier)
