"""Whether the workloads that an apply writes get their pods past admission and the scheduler."""

from collections.abc import Callable
from functools import cache, cached_property, partial

from kube_rehearse.controllers.nodes import NODE, PLACEMENT_FIELDS, Nodes
from kube_rehearse.controllers.pods import in_template, pod_of
from kube_rehearse.controllers.quota_room import Demand, QuotaRoom, demand_of
from kube_rehearse.controllers.run_time import RunTime
from kube_rehearse.controllers.strategies import Rollout, rollout_of, strategy_path
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Cause, Force, Refusal
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.stalls import Obstacle, Stall
from kube_rehearse.model.state import Basis, Scope
from kube_rehearse.model.steps import ACCEPTED, Action, Step
from kube_rehearse.model.values import Json, dig_map, holds_unknown
from kube_rehearse.model.workloads import DAEMON_SET, POD, TEMPLATE_PATHS
from kube_rehearse.server.admission.controller_pods import admit_pod, namespace_may_refuse
from kube_rehearse.server.admission.pods import names_a_class_or_missing_account
from kube_rehearse.server.admission.quotas import QUOTA
from kube_rehearse.server.unknowns import unless_unknown

_HIDDEN = "whether their pods fit a node or a quota, as that hangs on a value that cannot be seen"


class Rollouts:
    """Judges the workloads of an apply by one state: that at a wait, or that after everything."""

    def __init__(self, run_time: RunTime, note_unchecked: Callable[[str, ObjectId], None]) -> None:
        self._run_time, self._state, self._note_unchecked = run_time, run_time.state, note_unchecked
        self._writes: dict[ObjectId, list[Step]] = {}
        for step in run_time.steps:
            if step.id.group_kind in TEMPLATE_PATHS and step.action in (*ACCEPTED, Action.DELETE):
                self._writes.setdefault(step.id, []).append(step)
        is_read = self._state.basis in (Basis.LIVE, Basis.SNAPSHOT)
        self._lacks_nodes = is_read and not self._state.covers(Scope(*NODE))
        self._namespace_may_refuse = cache(partial(namespace_may_refuse, self._state))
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
        if self._meets_no_obstacle(key, step.after) or not (rollout := self.rollout(key)).moments:
            return []
        if self._lacks_nodes:
            self._note_unchecked("whether their pods fit a node, as the Nodes were not read", key)
        pod, stalls = pod_of(key, step.after), []
        if key.group_kind != POD:  # A bare Pod has been through admission as a write of the apply.
            pod, refusals, _ = admit_pod(self._state, pod, lambda what, _pod: self._note_unchecked(what, key))
            stalls = [
                _refused(key, one, self._run_time) for one in refusals if one.force is not Force.TOLERATED
            ]
        if all(stall.doubt for stall in stalls):
            found = unless_unknown(None, self._without_room, rollout, pod)
            if found is None:
                self._note_unchecked(_HIDDEN, key)
            stalls += found or []
        lasting = (stall for stall in stalls if not self._is_made_at_run_time(stall.culprit))
        return [stall._replace(doubt=stall.doubt or self._doubt(stall, key)) for stall in lasting]

    @shortcut(gives_up=False)
    def _meets_no_obstacle(self, key: ObjectId, workload: Json) -> bool:
        """Whether a pod may be refused at all depends only on its namespace and on what it names."""
        if self.nodes.all or self._lacks_nodes or self._namespace_may_refuse(key.namespace):
            return False
        spec = dig_map(workload, *in_template(key, "spec"))
        return not names_a_class_or_missing_account(spec, key.namespace, self._state)

    def _without_room(self, rollout: Rollout, pod: Json) -> list[Stall] | None:
        key, spec = rollout.id, pod["spec"]
        if key.group_kind != POD and (stalls := list(self.quota_room(key.namespace).stalls(key))):
            return stalls
        if not self.nodes.all:
            return []
        from kube_rehearse.controllers.scheduling import is_left_to_the_scheduler, unschedulable

        if not is_left_to_the_scheduler(spec):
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

    def _is_made_at_run_time(self, key: ObjectId | None) -> bool:
        return bool(key and not self._state.get(key) and self._run_time.maker_of(key))

    def _doubt(self, stall: Stall, key: ObjectId) -> str:
        if rewrite := self._run_time.may_rewrite(key):
            return rewrite
        if stall.amounts and holds_unknown([*key]):
            return "its name is not known, so the quota may count its pods already"
        if stall.culprit:
            return "" if self._state.get(stall.culprit) else self._run_time.may_make(stall.culprit, key)
        is_about_nodes = stall.obstacle is Obstacle.SCHEDULING and stall.path != strategy_path(key)
        labeller = is_about_nodes and self._run_time.workload_that_may(("update", "patch"), NODE, None, key)
        return f"{labeller} has the right to change Nodes" if labeller else ""


def _refused(key: ObjectId, refusal: Refusal, run_time: RunTime) -> Stall:
    why = f"{format_path(refusal.path)} {refusal.message}".lstrip()
    culprit, remedy = refusal.culprit, f"change the pod template, or {refusal.culprit}"
    if refusal.cause is Cause.POD_SECURITY:
        why += f" under Pod Security {refusal.party}"
        remedy = f"change these fields, or relax the pod-security.kubernetes.io labels of {culprit}"
    elif refusal.cause is Cause.POLICY:
        why = f"{culprit} says: {why}"
    elif culprit is None:
        remedy = "change the pod template"
    elif run_time.state.get(culprit) is None:
        why = f"{culprit} does not exist"
        meant = run_time.nearest_name(culprit)
        remedy = f"add it, or change the reference{f'; the nearest name is {meant}' if meant else ''}"
    doubt = refusal.caveat if refusal.force is Force.POSSIBLE else ""
    return Stall(
        Obstacle.ADMISSION, why, refusal.hint or remedy, in_template(key, *refusal.path), culprit, doubt=doubt
    )
