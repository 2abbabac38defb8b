"""An applier's wait for its workloads, which turns a stalled rollout into a failed apply."""

from collections.abc import Collection
from typing import Protocol

from kube_rehearse.controllers.rollouts import Rollouts
from kube_rehearse.controllers.run_time import RunTime
from kube_rehearse.controllers.strategies import Rollout, keeps_old_pods, strategy_path
from kube_rehearse.model.appliers import ApplierProfile
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.sources import Input
from kube_rehearse.model.stalls import Stall
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import dig
from kube_rehearse.model.workloads import CRON_JOB, DAEMON_SET, DEPLOYMENT, TEMPLATE_PATHS
from kube_rehearse.server.api import ApiServer

_AWAITED = TEMPLATE_PATHS.keys() - {CRON_JOB}


class Apply(Protocol):
    server: ApiServer
    input: Input
    options: ApplyOptions
    steps: list[Step]
    follows: bool


def wait_for(apply: Apply, awaited: Collection[Step]) -> Refusal | None:
    """Waits until these objects are ready. A refusal of the whole apply says that the wait times out."""
    server, failure = apply.server, None
    server.wait_until_ready()
    for step in awaited if apply.options.profile.judges_by_kstatus and not server.accepts_all else ():
        if any(refusal.cause is Cause.NAMES_NOT_ACCEPTED for refusal in step.refusals):
            return Refusal(Reason.ROLLOUT_STALLS, (), f"{step.id} never becomes ready", culprit=step.id)
    workloads = [step for step in awaited if step.id.group_kind in _AWAITED]
    if server.accepts_all or not workloads:
        return None
    rollouts = Rollouts(RunTime(server.state, apply.steps, follows=apply.follows), server.note_unchecked)
    for step in workloads:
        stalls = rollouts.stalls(step)
        # With no state, the workload may be there already and need no new pod.
        if stalls and (step.action is not Action.UNKNOWN or step.hook):
            rollout, profile = rollouts.rollout(step.id), apply.options.profile
            stalls = [one._replace(fails_wait=_fails(one, rollout, profile)) for one in stalls]
        step.stalls = tuple(stalls)
        lasting = [one for one in stalls if one.fails_wait and not _may_be_cured_elsewhere(one, apply)]
        if lasting and failure is None:
            failure = Refusal(Reason.ROLLOUT_STALLS, (), f"{step.id} never becomes ready", culprit=step.id)
    return failure


def _fails(stall: Stall, rollout: Rollout, profile: ApplierProfile) -> bool:
    """Helm 3 takes a workload for ready without its `maxUnavailable` pods, except under Recreate."""
    is_lenient = profile.keeps_release and not profile.judges_by_kstatus
    is_rolling = (
        rollout.id.group_kind in (DEPLOYMENT, DAEMON_SET)
        and dig(rollout.after, *strategy_path(rollout.id), "type") != "Recreate"
    )
    spare = rollout.unavailable if is_lenient and is_rolling else 0
    may_pass = spare and (stall.is_partial or spare >= rollout.wanted)
    return not (stall.doubt or may_pass or keeps_old_pods(rollout.after))


def _may_be_cured_elsewhere(stall: Stall, apply: Apply) -> bool:
    """Other applications are reconciled during the wait. `outlook` judges that once all are replayed."""
    culprit = stall.culprit
    if culprit is None or not apply.follows:
        return False
    return not any(_is(id_of(manifest.body), culprit) for manifest in apply.input.manifests)


def _is(stated: ObjectId, wanted: ObjectId) -> bool:
    return wanted in (stated, stated._replace(namespace=stated.namespace or wanted.namespace))
