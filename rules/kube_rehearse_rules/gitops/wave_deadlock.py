"""A wave that cannot become healthy without an object of a later one."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import SERVICE_ACCOUNT, ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.references import Need, references_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig
from kube_rehearse.model.workloads import JOB, POD, ROLLING_KINDS

EXPLANATION = """
    Argo CD starts a wave only when the hooks of the last have finished and its workloads are healthy. A pod
    cannot start without its ServiceAccount, its claims, and the ConfigMaps and Secrets that it does not mark
    optional. If one of those is new and comes in a later wave or phase, the sync waits until it times out or
    the workload is Degraded, and a retry does the same.

    The usual case is a migration Job as a PreSync (or Helm `pre-install`) hook that reads the application's
    own Secret. A cluster that already has the object is not affected, so often only a first install fails.
"""


@rule("wave-deadlock", Severity.WARNING, "A sync wave waits for an object of a later one", EXPLANATION)
def wave_deadlock(rehearsal: Rehearsal) -> Iterator[Problem]:
    if not rehearsal.options.profile.waits_between_stages:
        return
    stages = dict.fromkeys(step.stage for step in rehearsal.steps if step.stage)
    ranks = {stage: rank for rank, stage in enumerate(stages)}
    for step in rehearsal.steps_of(*ROLLING_KINDS, JOB, POD):
        if step.manifest is None or ranks.get(step.stage, len(ranks)) >= len(ranks) - 1:
            continue
        for needed, path in _needs(step).items():
            provider = next((each for each in rehearsal.steps_by_object.get(needed, ()) if each.stage), None)
            if provider and ranks[provider.stage] > ranks[step.stage] and not rehearsal.before.get(needed):
                yield _problem(step, path, provider, is_absent=rehearsal.before.lacks(needed))


def _needs(step: Step) -> dict[ObjectId, FieldPath]:
    body = step.after or {}
    if dig(body, "spec", "replicas") == 0 or dig(body, "spec", "suspend") or dig(body, "spec", "paused"):
        return {}
    needs = {one.target: one.path for one in references_of(step.id, body) if one.need is Need.REQUIRED}
    # The cluster makes this one in every Namespace.
    needs.pop(ObjectId(*SERVICE_ACCOUNT, step.id.namespace, "default"), None)
    return needs


def _problem(step: Step, path: FieldPath, provider: Step, *, is_absent: bool) -> Problem:
    effect = "the sync never gets there" if is_absent else "a first install never gets there"
    message = f"{step.id} in {step.stage} needs {provider.id}, which comes in {provider.stage}, so {effect}"
    if step.hook == "PreSync":
        remedy = (
            f"make {step.id} a Sync hook with an argocd.argoproj.io/sync-wave after {provider.stage}; "
            "workloads that must wait for it then need a later wave still"
        )
    else:
        remedy = f"move {provider.id} to {step.stage} or earlier with argocd.argoproj.io/sync-wave; "
        remedy += "its later changes then also arrive in that wave"
    return Problem(message, remedy, (Spot(step, path, "needs it"), Spot(provider, label="comes too late")))
