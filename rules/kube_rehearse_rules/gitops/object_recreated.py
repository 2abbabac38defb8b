"""An applier that deletes an object in order to create it again."""

from collections.abc import Iterator

from kube_rehearse.model.appliers import ApplierProfile
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import (
    CLAIM,
    CONFIG_MAP,
    CRD,
    NAMESPACE,
    RBAC_GROUP,
    SECRET,
    SERVICE,
    GroupKind,
)
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import (
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    REPLICA_SET,
    ROLLING_KINDS,
    STATEFUL_SET,
    pod_count,
)

EXPLANATION = """
    The server refuses the update, and the applier gets past that by deleting the object and creating it
    again: `kubectl apply --force`, Flux's `force`, or Argo CD's `Force=true`. With `Replace=true` as well,
    Argo CD does so on every sync, changed or not. It also recreates a binding whose `roleRef` has changed,
    without being asked.

    These appliers take any invalid update for an immutable field. Flux deletes during its dry run, so an
    invalid manifest, or another refusal in the same stage, leaves the object deleted with no replacement.

    A Deployment, StatefulSet or DaemonSet that is a Helm or Argo CD hook is reported too. A hook is deleted
    before each run, so every upgrade is an outage.

    For Jobs and bindings, where recreating is the usual way to make a change, this is a note. Claims, CRDs
    and Namespaces are reported by `destructive-prune`.
"""
_BINDINGS = ((RBAC_GROUP, "RoleBinding"), (RBAC_GROUP, "ClusterRoleBinding"))
_HOLD_DATA = (CRD, NAMESPACE, CLAIM)
_LOSSES: dict[GroupKind, str] = {
    **dict.fromkeys((DEPLOYMENT, DAEMON_SET, REPLICA_SET), "every pod at once, with no rolling update"),
    **dict.fromkeys((SECRET, CONFIG_MAP), "every key that the manifest does not hold"),
    **dict.fromkeys(_BINDINGS, "its subjects' access, for a moment"),
    STATEFUL_SET: "every pod at once; its claims stay, unless its retention policy deletes them",
    SERVICE: "its cluster IP, node ports and load balancer address, unless the manifest fixes them",
    JOB: "its pods and their logs, and it runs again",
    CRON_JOB: "its Jobs, running ones included",
    ("", "PersistentVolume"): "the volume's binding, and its data if the reclaim policy is Delete",
}
_ANY_LOSS = "its status, what others have set on it, and every object that it owns"


@rule("object-recreated", Severity.WARNING, "An object is deleted and created again", EXPLANATION)
def object_recreated(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps:
        if step.recreated_after and step.id.group_kind not in _HOLD_DATA:
            yield _problem(step, rehearsal)
    for step in rehearsal.steps_of(*ROLLING_KINDS):
        old = rehearsal.before.get(step.id) if step.hook and step.action is Action.CREATE else None
        if old and pod_count(step.id, old) != 0 and rehearsal.after.get(step.id):
            yield _recreated_hook(step, rehearsal.options.profile)


def _recreated_hook(step: Step, profile: ApplierProfile) -> Problem:
    annotation = profile.words.hook_annotation
    remedy = f"remove {annotation} from it, so that it gets rolling updates"
    if profile.keeps_release:
        remedy += "; the release must then adopt the live one, as `helm-ownership` will explain"
    return Problem(
        f"{step.id} is a {step.hook} hook, so {profile.title} deletes it and creates it again on every run",
        remedy,
        (Spot(step, ("metadata", "annotations", annotation)),),
        details=(("lost", _LOSSES[step.id.group_kind]),),
    )


def _problem(step: Step, rehearsal: Rehearsal) -> Problem:
    cause, kind = step.recreated_after[0], step.id.group_kind
    because = f"{format_path(cause.path) or 'it'} {cause.message}"
    unforced = rehearsal.options.profile.words.stop_forcing
    severity = Severity.NOTE if kind == JOB or kind in _BINDINGS else Severity.WARNING
    if step.action in (Action.REJECT, Action.DELETE) and rehearsal.after.get(step.id) is None:
        message = f"{step.id} is deleted and not created again, as the apply then fails"
        remedy = f"fix the errors before this is applied, or {unforced}, so that the old object stays"
        severity = Severity.WARNING
    elif cause.reason is Reason.ALREADY_EXISTS:
        message = f"{step.id} is deleted and created again on every sync"
        remedy = f"unless that is meant, {unforced}; a change to an immutable field is then refused"
    elif kind in _BINDINGS:
        message = f"{step.id} is deleted and created again"
        remedy = "to leave no gap, give the new binding a new name and remove the old one afterwards"
    else:
        message = f"{step.id} is deleted and created again"
        remedy = (
            f"keep the live value, or create it under a new name; or {unforced} to have the update refused"
        )
    details = (("because", because), ("lost", _LOSSES.get(kind, _ANY_LOSS)))
    return Problem(message, remedy, (Spot(step, cause.path),), severity, details)
