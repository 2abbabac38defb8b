from collections.abc import Iterator

from kube_rehearse.controllers.outlook import outlook_of
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.stalls import Obstacle
from kube_rehearse_rules.common.stalls import stall_problems

EXPLANATION = """
The new pods are created and stay `Pending`, so the rollout never finishes. Either no node meets their
selector, affinity, tolerations or requests, or a claim is missing or cannot be bound. Or the old pods are in
the way and the update strategy lets none of them leave first: they hold every node under a required
anti-affinity or a host port, or they mount a `ReadWriteOncePod` claim.

Only conditions that would hold on empty nodes are reported, so a cluster that is merely full gives no
finding. A state with no Nodes gives none either.

The finding is an error where the applier waits for the workload: a Helm hook, `--wait`, a Flux health check
or an Argo CD wave. It is a note where an autoscaler may add a node, or a mutating webhook may change the
pods.
"""


@rule("pods-unschedulable", Severity.WARNING, "The new pods of a rollout fit no node.", EXPLANATION)
def pods_unschedulable(rehearsal: Rehearsal) -> Iterator[Problem]:
    return stall_problems(rehearsal, outlook_of(rehearsal), Obstacle.SCHEDULING, "cannot be scheduled")
