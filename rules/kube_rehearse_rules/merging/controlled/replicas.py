"""Replicas under an autoscaler."""

from collections.abc import Iterable, Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import LAST_APPLIED, ObjectId
from kube_rehearse.model.references import AUTOSCALERS, references_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import dig
from kube_rehearse_rules.common.managers import is_server_side

REPLICAS = ("spec", "replicas")
_NOT_WRITTEN = (Action.REJECT, Action.SKIP, Action.DELETE)


def autoscalers_by_target(state: ClusterState, namespaces: Iterable[str | None]) -> dict[ObjectId, ObjectId]:
    return {
        reference.target: autoscaler
        for namespace in namespaces
        for kind in AUTOSCALERS
        for autoscaler, body in state.in_namespace(kind, namespace).items()
        for reference in references_of(autoscaler, body)
    }


def overwritten_replicas(rehearsal: Rehearsal) -> Iterator[Problem]:
    namespaces = dict.fromkeys(key.namespace for key in rehearsal.steps_by_object)
    for target, autoscaler in autoscalers_by_target(rehearsal.after, namespaces).items():
        for step in rehearsal.steps_by_object.get(target, ()):
            if step.manifest is None or step.action in _NOT_WRITTEN:
                continue
            stated = dig(step.manifest.body, *REPLICAS)
            before, after = dig(step.before, *REPLICAS), dig(step.after, *REPLICAS)
            # Scaling to zero is how an autoscaler is paused.
            if stated == 0 or not isinstance(after, int):
                continue
            is_new = stated is not None and rehearsal.before.lacks(autoscaler)
            if isinstance(before, int) and before != after and not is_new:
                message = (
                    f"{step.id} is scaled from {before} to {after} replicas, though {autoscaler} manages them"
                )
                yield _problem(step, message, Severity.WARNING, rehearsal.options, stated=stated is not None)
            elif stated == after:
                message = f"{step.id} sets replicas, so each apply undoes the scaling of {autoscaler}"
                yield _problem(step, message, Severity.NOTE, rehearsal.options, stated=True)


def _problem(step: Step, message: str, severity: Severity, options: ApplyOptions, *, stated: bool) -> Problem:
    remedy = "leave `replicas` out of the manifest" if stated else "leave `replicas` out as you do"
    commands: tuple[str, ...] = ()
    if step.action is Action.CREATE:
        remedy += "; the workload then starts with one pod, until the autoscaler acts"
    elif is_server_side(step, options):
        remedy += ", but only after the autoscaler has scaled it once: until then that resets it to 1"
    elif options.profile.keeps_last_applied:
        remedy += (
            f", but first delete it from {LAST_APPLIED} on the live object, or else that apply resets it to 1"
        )
        commands = (kubectl("apply edit-last-applied", step.id),)
    else:
        remedy += "; Helm resets it to 1 in the upgrade that drops it, so do that when the load is low"
    return Problem(message, remedy, (Spot(step, REPLICAS),), severity, commands=commands)
