"""The status that workload controllers write once their pods are ready."""

from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json
from kube_rehearse.model.workloads import ROLLING_KINDS, with_ready_pods

_NOT_WRITTEN = (Action.UNCHANGED, Action.REJECT, Action.SKIP)


def as_ready(step: Step, body: Json) -> Json:
    """The stored object some time after the step, when any rollout that it started has finished."""
    is_rolled_out = step.id.group_kind in ROLLING_KINDS and step.action not in _NOT_WRITTEN
    return with_ready_pods(step.id, body) if is_rolled_out and not step.stalls else body
