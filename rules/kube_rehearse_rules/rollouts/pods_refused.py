from collections.abc import Iterator

from kube_rehearse.controllers.outlook import outlook_of
from kube_rehearse.controllers.quota_room import amounts_of
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.stalls import Obstacle
from kube_rehearse_rules.common.explaining import MOST_SPOTS
from kube_rehearse_rules.common.stalls import stall_problems

EXPLANATION = """
The server stores the workload, and then refuses the pods that its controller creates. The apply reports
success, and the only sign is a `FailedCreate` event. The causes are Pod Security, a LimitRange, a
ValidatingAdmissionPolicy on pods, a missing ServiceAccount, PriorityClass or RuntimeClass, and a quota.

A quota must have room for the old and new pods that the update strategy keeps at once. With the default
strategy and up to three replicas no old pod may leave first, so a full quota stops the rollout for good.

Only workloads that need new pods are checked. The finding is an error where the applier waits for the
workload: a Helm hook, `--wait`, a Flux health check or an Argo CD wave. It is a note where a mutating
webhook or policy may repair the pods.
"""


@rule("pods-refused", Severity.WARNING, "Admission refuses the new pods of a stored workload.", EXPLANATION)
def pods_refused(rehearsal: Rehearsal) -> Iterator[Problem]:
    outlook = outlook_of(rehearsal)
    yield from stall_problems(rehearsal, outlook, Obstacle.ADMISSION, "cannot create its pods")
    for charge, workloads in outlook.overdrawn:
        quota = charge.quota
        yield Problem(
            f"{quota} has room for each of {some(workloads)}, but not for all, so one of them stalls",
            "raise the quota, or lower the pods' resources or their number",
            tuple(Spot(rehearsal.steps_by_object[key][-1]) for key in workloads[:MOST_SPOTS]),
            details=(("quota", amounts_of(charge)),),
            object=quota,
        )
