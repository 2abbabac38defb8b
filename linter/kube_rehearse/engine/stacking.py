"""The cluster that one apply leaves for the next."""

from collections.abc import Iterable

from kube_rehearse.controllers.readiness import as_ready
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action


def settled(rehearsal: Rehearsal) -> ClusterState:
    """The state after an apply, once the workloads that it wrote are ready."""
    return on_top_of(rehearsal.after, [rehearsal])


def on_top_of(state: ClusterState, earlier: Iterable[Rehearsal]) -> ClusterState:
    """A state with what these applies wrote, though each was rehearsed against a state of its own."""
    state = state.copy()
    for rehearsal in earlier:
        for step in rehearsal.steps:
            if (body := rehearsal.after.get(step.id)) is not None:
                state.put(step.id, as_ready(step, body))
            elif step.action is Action.DELETE:
                state.remove(step.id)
    return state
