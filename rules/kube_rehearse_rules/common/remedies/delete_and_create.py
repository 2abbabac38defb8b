"""How to replace an object that cannot be changed, and what that costs."""

import shlex
from collections.abc import Callable

from kube_rehearse.model.commands import kubectl, kubectl_in
from kube_rehearse.model.objects import CLAIM, CRD, GroupKind, ObjectId
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig_text
from kube_rehearse.model.workloads import JOB, REPLICA_SET, ROLLING_KINDS
from kube_rehearse.server.catalog import BUILTIN_GROUPS
from kube_rehearse_rules.common.remedies.adoption import replace_workload
from kube_rehearse_rules.common.remedies.replacement import Replacement
from kube_rehearse_rules.common.remedies.stateful_sets import SIZE, class_that_forbids_growth, growing, grows

_VOLUME = ("", "PersistentVolume")
_RETAIN = ("--type=merge", '--patch={"spec":{"persistentVolumeReclaimPolicy":"Retain"}}')
_BINDING_COST = "its subjects lack the role in between, so use credentials that do not depend on it"
_CONFIGURATION_COST = "pods cannot start in between, and running ones keep the old data until they restart"
_COSTS = {
    "RoleBinding": _BINDING_COST,
    "ClusterRoleBinding": _BINDING_COST,
    "ConfigMap": _CONFIGURATION_COST,
    "Secret": _CONFIGURATION_COST,
    "Service": "it takes no traffic in between, and gets new addresses and a new load balancer",
    "Pod": "it stops, and loses what is not on a persistent volume",
    "StorageClass": "existing volumes stay as they are",
    "PriorityClass": "pods that name it cannot be created in between, and running ones keep their priority",
    "RuntimeClass": "pods that name it cannot be created in between",
    "Node": "its pods are deleted with it",
}


def remedy_for(step: Step, rehearsal: Rehearsal, keeping: str) -> tuple[str, tuple[str, ...]]:
    """The remedy and its commands. `keeping` is the way out that replaces nothing."""
    words = rehearsal.options.profile.words
    plan = _REPLACERS.get(step.id.group_kind, _delete)(step, rehearsal)
    remarks = [plan.cost, words.rerun_job if step.id.group_kind == JOB else "", words.merge_first]
    afterwards = (f"# now {words.apply_again}, and then:", *plan.after) if plan.after else ()
    remedy = f"{keeping}. Or {plan.action} and {words.apply_again}: {'; '.join(filter(None, remarks))}"
    return remedy, (*plan.before, *afterwards)


def _delete(step: Step, _: Rehearsal) -> Replacement:
    if step.id.group in BUILTIN_GROUPS:
        cost = _COSTS.get(step.id.kind, "it is absent in between, and what it owns is deleted with it")
    else:
        cost = "what it owns is deleted with it, and its operator may destroy what it manages, data included"
    return Replacement("delete it", cost, (kubectl("delete", step.id),))


def _replace_job(step: Step, _: Rehearsal) -> Replacement:
    # Without the wait for its pods, two runs could overlap. A finished Job may have deleted itself.
    command = kubectl("delete", step.id, "--cascade=foreground", "--ignore-not-found")
    return Replacement(
        "delete it", "a run in progress stops, its pods and logs go, and it runs again", (command,)
    )


def _replace_claim(step: Step, rehearsal: Rehearsal) -> Replacement:
    paths = {refusal.path for refusal in step.refusals if refusal.reason is Reason.IMMUTABLE}
    forbidding = class_that_forbids_growth(step.before, rehearsal.before)
    if forbidding and paths == {SIZE} and grows(step.before, step.after):
        cost = (
            "every claim of that class can then be grown, which works only if its driver can expand volumes"
        )
        commands = growing([step.id], step.before, step.after, rehearsal.before)
        return Replacement(f"let {forbidding} expand, grow the claim", cost, commands)
    delete = kubectl("delete", step.id)
    cost = "the deletion waits until no pod uses it, and the new claim starts empty"
    if volume := dig_text(step.before, "spec", "volumeName"):
        retain = kubectl("patch", ObjectId(*_VOLUME, None, volume), *_RETAIN)
        cost += f"; copy the data from PersistentVolume {volume}"
        return Replacement("keep its volume, delete it", cost, (retain, delete))
    return Replacement(
        "delete it", f"{cost}; the data is lost unless the volume's reclaim policy is Retain", (delete,)
    )


def _replace_volume(step: Step, _: Rehearsal) -> Replacement:
    commands = (kubectl("patch", step.id, *_RETAIN), kubectl("delete", step.id))
    return Replacement(
        "keep its storage, delete it", "the deletion waits until no claim is bound to it", commands
    )


def _replace_definition(step: Step, _: Rehearsal) -> Replacement:
    save = kubectl_in(None, "get", "--all-namespaces", "--output=yaml", "--", step.id.name)
    commands = (f"{save} > {shlex.quote(f'saved-{step.id.name}.yaml')}", kubectl("delete", step.id))
    cost = "every object of its kind is deleted with it, and their operator may destroy what they manage"
    return Replacement("save its objects, delete it", cost, commands)


_REPLACERS: dict[GroupKind, Callable[[Step, Rehearsal], Replacement]] = {
    **dict.fromkeys((*ROLLING_KINDS, REPLICA_SET), replace_workload),
    JOB: _replace_job,
    CLAIM: _replace_claim,
    _VOLUME: _replace_volume,
    CRD: _replace_definition,
}
