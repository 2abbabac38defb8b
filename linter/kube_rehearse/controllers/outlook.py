"""The rollouts of an apply that do not finish, once every application of its cluster is replayed."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kube_rehearse.controllers.rollouts import Rollouts
from kube_rehearse.controllers.run_time import MAY_HAVE_MOVED, RunTime
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.stalls import Stall
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import TEMPLATE_PATHS
from kube_rehearse.server.admission.quotas import Charge


class Outlook(NamedTuple):
    stalls: dict[Step, list[Stall]]
    overdrawn: list[tuple[Charge, list[ObjectId]]]
    """Quotas with room for each of these workloads, and not for all."""


@lru_cache(maxsize=1)
def outlook_of(rehearsal: Rehearsal) -> Outlook:
    def note_unchecked(what: str, key: ObjectId) -> None:
        rehearsal.unchecked.setdefault(what, []).append(key)

    rollouts = Rollouts(RunTime.after(rehearsal), note_unchecked)
    # After a failed wait, Helm may have rolled the workload back or deleted it.
    awaited = {step.id: step for step in rehearsal.steps_of(*TEMPLATE_PATHS) if step.stalls}
    steps = {step.id: step for step in rollouts.last_writes} | awaited
    stalls = {step: found for step in steps.values() if (found := list(_lasting(step, rollouts, rehearsal)))}
    stalled = {step.id for step in stalls}
    rooms = map(rollouts.quota_room, dict.fromkeys(key.namespace for key in steps))
    return Outlook(stalls, [one for room in rooms for one in room.overdrawn(stalled)])


def _lasting(step: Step, rollouts: Rollouts, rehearsal: Rehearsal) -> Iterator[Stall]:
    """What a wait found stands, unless another application removes the cause meanwhile."""
    for stall in rollouts.stalls(step) if step.stalls is None else step.stalls:
        culprit = stall.culprit
        if culprit is None:
            yield stall
        elif writes := rehearsal.steps_by_object.get(culprit):
            # A refused write has a finding of its own.
            is_a_sequel = writes[-1].action is Action.REJECT and rehearsal.final.get(culprit) is None
            yield from () if is_a_sequel else (stall,)
        elif rehearsal.final.get(culprit) is None:
            yield stall._replace(doubt=MAY_HAVE_MOVED) if rehearsal.has_unrendered_neighbours else stall
        elif rehearsal.final.get(culprit) is rehearsal.after.get(culprit) or any(
            one.culprit == culprit for one in rollouts.stalls(step)
        ):
            yield stall
