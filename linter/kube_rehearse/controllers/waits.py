"""An applier's wait for its workloads, which turns a stalled rollout into a failed apply."""

from collections.abc import Iterable
from typing import Protocol

from kube_rehearse.controllers.rollouts import Rollouts
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.sources import Input
from kube_rehearse.model.stalls import Stall
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.workloads import CRON_JOB, DAEMON_SET, DEPLOYMENT, TEMPLATE_PATHS
from kube_rehearse.server.api import ApiServer


class Apply(Protocol):
    server: ApiServer
    input: Input
    options: ApplyOptions
    steps: list[Step]


def wait_for(apply: Apply, awaited: Iterable[Step]) -> Refusal | None:
    """Waits until these objects are ready. A refusal of the whole apply says that the wait times out."""
    server, failure = apply.server, None
    server.wait_until_ready()
    workloads = [step for step in awaited if step.id.group_kind in TEMPLATE_PATHS.keys() - {CRON_JOB}]
    if server.accepts_all or not workloads:
        return None
    profile = apply.options.profile
    # Helm 3 takes a workload for ready without its `maxUnavailable` pods.
    allows_unavailable = profile.keeps_release and not profile.judges_by_kstatus
    rollouts = Rollouts(server.state, apply.steps, server.note_unchecked)
    for step in workloads:
        stalls = rollouts.stalls(step)
        # With no state, the workload may be there already and need no new pod.
        if stalls and (step.action is not Action.UNKNOWN or step.hook):
            tolerant = allows_unavailable and step.id.group_kind in (DEPLOYMENT, DAEMON_SET)
            stalls = [one._replace(fails_wait=_fails(one, step, rollouts, tolerant)) for one in stalls]
        step.stalls = tuple(stalls)
        lasting = [one for one in stalls if one.fails_wait and not _may_come_from_elsewhere(one, apply)]
        if lasting and failure is None:
            failure = Refusal(Reason.ROLLOUT_STALLS, (), f"{step.id} never becomes ready", culprit=step.id)
    return failure


def _fails(stall: Stall, step: Step, rollouts: Rollouts, tolerant: bool) -> bool:
    rollout = rollouts.rollout(step.id)
    may_pass = tolerant and rollout.may_lack and (stall.is_partial or rollout.may_lack >= rollout.wanted)
    return not stall.doubt and not may_pass


def _may_come_from_elsewhere(stall: Stall, apply: Apply) -> bool:
    """A controller reconciles its other applications meanwhile. The rules judge that at the end."""
    missing = stall.culprit
    if apply.options.profile.application_kind is None or missing is None or apply.server.state.get(missing):
        return False
    return not any(_is(id_of(manifest.body), missing) for manifest in apply.input.manifests)


def _is(stated: ObjectId, wanted: ObjectId) -> bool:
    return wanted in (stated, stated._replace(namespace=stated.namespace or wanted.namespace))
