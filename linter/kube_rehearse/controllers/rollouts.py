"""Whether the workloads that an apply writes get their pods past admission and the scheduler."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from kube_rehearse.controllers.nodes import NODE, PLACEMENT_FIELDS, Nodes
from kube_rehearse.controllers.pods import in_template, pod_of
from kube_rehearse.controllers.quota_room import QUOTA, Demand, QuotaRoom, demand_of
from kube_rehearse.controllers.run_time import MAY_HAVE_MOVED, RunTime
from kube_rehearse.controllers.scheduling import is_left_to_the_scheduler, unschedulable
from kube_rehearse.controllers.strategies import Rollout, rollout_of, strategy_path
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Cause, Force, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.stalls import Obstacle, Stall
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import ACCEPTED, Action, Step
from kube_rehearse.model.values import Json, holds_unknown
from kube_rehearse.model.workloads import DAEMON_SET, POD, TEMPLATE_PATHS
from kube_rehearse.server.admission.controller_pods import admit_pod, may_be_refused
from kube_rehearse.server.admission.quotas import Charge
from kube_rehearse.server.hints import closest
from kube_rehearse.server.unknowns import unless_unknown

_HIDDEN = "whether their pods fit a node or a quota, as that hangs on a value that cannot be seen"


class Rollouts:
    """Judges the workloads among `steps` by one state: that at a wait, or that after everything."""

    def __init__(
        self, state: ClusterState, steps: Sequence[Step], note_unchecked: Callable[[str, ObjectId], None]
    ) -> None:
        self._state, self._note_unchecked = state, note_unchecked
        self._run_time = RunTime(state, steps)
        self._writes: dict[ObjectId, list[Step]] = {}
        for step in steps:
            if step.id.group_kind in TEMPLATE_PATHS and step.action in (*ACCEPTED, Action.DELETE):
                self._writes.setdefault(step.id, []).append(step)
        self.quota_room = cache(self._quota_room)

    @property
    def last_writes(self) -> list[Step]:
        return [steps[-1] for steps in self._writes.values() if steps[-1].after]

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(self._state)

    def rollout(self, key: ObjectId) -> Rollout:
        steps = self._writes[key]
        is_replaced = any(step.recreated_after or step.before is None for step in steps)
        before, after, nodes = None if is_replaced else steps[0].before, steps[-1].after or {}, None
        if key.group_kind == DAEMON_SET and self.nodes.all:
            nodes = len(self.nodes.placement(pod_of(key, after)["spec"], is_daemon=True).nodes)
        rollout = rollout_of(key, before, after, restarts=any(step.restarts for step in steps), nodes=nodes)
        return rollout if after else rollout._replace(wanted=0, moments=[])

    def stalls(self, step: Step) -> list[Stall]:
        key = step.id
        if step.action not in ACCEPTED or step.after is None or key not in self._writes:
            return []
        pod = pod_of(key, step.after)
        meets_admission = key.group_kind != POD and may_be_refused(self._state, pod)
        if not (meets_admission or self.nodes.all) or not (rollout := self.rollout(key)).moments:
            return []
        # A bare Pod has been through admission already, as a write of the apply.
        pod, refusals = (
            (pod, []) if key.group_kind == POD else admit_pod(self._state, pod, self._noting(key))[:2]
        )
        stalls = [
            _refused(key, refusal, self._state)
            for refusal in refusals
            if refusal.force is not Force.TOLERATED
        ]
        if all(stall.doubt for stall in stalls):
            found = unless_unknown(None, self._without_room, rollout, pod)
            if found is None:
                self._note_unchecked(_HIDDEN, key)
            stalls += found or []
        stalls = [
            one
            for one in stalls
            if not (self._is_missing(one) and self._run_time.maker_of(one.culprit or key))
        ]
        return [stall._replace(doubt=stall.doubt or self._doubt(stall, key)) for stall in stalls]

    def _without_room(self, rollout: Rollout, pod: Json) -> list[Stall] | None:
        key, spec = rollout.id, pod["spec"]
        if key.group_kind != POD and (stalls := list(self.quota_room(key.namespace).stalls(key))):
            return stalls
        if not self.nodes.all or not is_left_to_the_scheduler(spec):
            return []
        if holds_unknown([spec.get(field) for field in PLACEMENT_FIELDS]):
            return None
        return unschedulable(rollout, pod, self._old_pod(rollout), self.nodes, self._state)

    def _quota_room(self, namespace: str | None) -> QuotaRoom:
        keys = self._writes if self._state.in_namespace(QUOTA, namespace) else ()
        here = (key for key in keys if key.namespace == namespace and key.group_kind != POD)
        return QuotaRoom(
            list(filter(None, (unless_unknown(None, self._demand, key) for key in here))), self._state
        )

    def _demand(self, key: ObjectId) -> Demand:
        rollout = self.rollout(key)
        pod = self._admitted(pod_of(key, rollout.after)) if rollout.after else None
        return demand_of(rollout, pod, self._old_pod(rollout), self._state)

    def _old_pod(self, rollout: Rollout) -> Json | None:
        if rollout.before is None or not rollout.running:
            return None
        return self._admitted(pod_of(rollout.id, rollout.before, "old"))

    def _admitted(self, pod: Json) -> Json:
        return admit_pod(self._state, pod, lambda _what, _pod: None).pod

    def _noting(self, workload: ObjectId) -> Callable[[str, ObjectId], None]:
        return lambda what, _pod: self._note_unchecked(what, workload)

    def _is_missing(self, stall: Stall) -> bool:
        return stall.culprit is not None and self._state.get(stall.culprit) is None

    def _doubt(self, stall: Stall, key: ObjectId) -> str:
        if rewrite := self._run_time.may_rewrite(key):
            return rewrite
        if stall.culprit:
            return self._run_time.may_make(stall.culprit, key) if self._is_missing(stall) else ""
        is_about_nodes = stall.obstacle is Obstacle.SCHEDULING and stall.path != strategy_path(key)
        labeller = is_about_nodes and self._run_time.workload_that_may(("update", "patch"), NODE, None, key)
        return f"{labeller} has the right to change Nodes" if labeller else ""


class Outlook(NamedTuple):
    stalls: dict[Step, list[Stall]]
    overdrawn: list[tuple[Charge, list[ObjectId]]]
    """Quotas with room for each of these workloads, and not for all."""


@lru_cache(maxsize=1)
def outlook_of(rehearsal: Rehearsal) -> Outlook:
    """What a wait found stands. Any other workload's controller goes on trying after the apply."""

    def note_unchecked(what: str, key: ObjectId) -> None:
        rehearsal.unchecked.setdefault(what, []).append(key)

    rollouts = Rollouts(rehearsal.final, rehearsal.steps, note_unchecked)
    stalls = {}
    awaited = {step.id: step for step in rehearsal.steps_of(*TEMPLATE_PATHS) if step.stalls}
    # Helm may have rolled the workload back since, or deleted it.
    for step in ({step.id: step for step in rollouts.last_writes} | awaited).values():
        found = rollouts.stalls(step) if step.stalls is None else step.stalls
        if weighed := [
            one for stall in found if (one := _in_the_cluster(stall, rehearsal, bool(step.stalls)))
        ]:
            stalls[step] = weighed
    stalled = {step.id for step in stalls}
    namespaces = dict.fromkeys(step.id.namespace for step in rollouts.last_writes)
    return Outlook(
        stalls, [one for name in namespaces for one in rollouts.quota_room(name).overdrawn(stalled)]
    )


def _in_the_cluster(stall: Stall, rehearsal: Rehearsal, was_awaited: bool) -> Stall | None:
    """Allows for what the other applications of the cluster bring, and for writes that are refused."""
    culprit = stall.culprit
    if culprit is None or rehearsal.after.get(culprit) is not None:
        return stall
    if own := rehearsal.steps_by_object.get(culprit):
        return None if own[-1].action is Action.REJECT else stall
    if rehearsal.final.get(culprit) is not None:
        return None if was_awaited else stall
    return stall._replace(doubt=MAY_HAVE_MOVED) if rehearsal.has_unrendered_neighbours else stall


def _refused(key: ObjectId, refusal: Refusal, state: ClusterState) -> Stall:
    why = f"{format_path(refusal.path)} {refusal.message}".lstrip()
    culprit, remedy = refusal.culprit, f"change the pod template, or {refusal.culprit}"
    if refusal.cause is Cause.POD_SECURITY:
        why += f" under Pod Security {refusal.party}"
        remedy = f"change these fields, or relax the pod-security.kubernetes.io labels of {culprit}"
    elif refusal.cause is Cause.POLICY:
        why = f"{culprit} says: {why}"
    elif culprit is None:
        remedy = "change the pod template"
    elif state.get(culprit) is None:
        why = f"{culprit} does not exist"
        meant = closest(
            culprit.name, (one.name for one in state.in_namespace(culprit[:2], culprit.namespace))
        )
        remedy = f"add it, or change the reference{f'; the nearest name is {meant}' if meant else ''}"
    doubt = refusal.caveat if refusal.force is Force.POSSIBLE else ""
    return Stall(
        Obstacle.ADMISSION, why, refusal.hint or remedy, in_template(key, *refusal.path), culprit, doubt=doubt
    )
