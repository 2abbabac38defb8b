"""The cluster that one apply leaves for the next."""

from collections.abc import Iterable

from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, with_value
from kube_rehearse.model.workloads import DAEMON_SET, ROLLING_KINDS, pod_count

_NOT_WRITTEN = (Action.UNCHANGED, Action.REJECT, Action.SKIP)


def settled(rehearsal: Rehearsal) -> ClusterState:
    """The state after an apply, once the workloads that it wrote are ready."""
    return on_top_of(rehearsal.after, [rehearsal])


def on_top_of(state: ClusterState, earlier: Iterable[Rehearsal]) -> ClusterState:
    """A state with what these applies wrote, though each was rehearsed against a state of its own."""
    state = state.copy()
    for rehearsal in earlier:
        for step in rehearsal.steps:
            if (body := rehearsal.after.get(step.id)) is not None:
                state.put(step.id, _ready(step, body))
                if step.id in rehearsal.after.postponed:
                    state.postponed[step.id] = rehearsal.after.postponed[step.id]
            elif step.action is Action.DELETE:
                state.remove(step.id)
    return state


def _ready(step: Step, body: Json) -> Json:
    if step.id.group_kind not in ROLLING_KINDS or step.action in _NOT_WRITTEN:
        return body
    count = pod_count(step.id, body)
    field = "numberReady" if step.id.group_kind == DAEMON_SET else "readyReplicas"
    return with_value(body, ("status", field), 1 if count is None else count)
