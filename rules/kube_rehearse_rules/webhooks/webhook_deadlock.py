from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import (
    ObjectId,
    Resource,
)
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import (
    Json,
    dig_maps,
    with_value,
)
from kube_rehearse.model.workloads import (
    template_of,
)
from kube_rehearse.server.admission.backends import workloads_behind
from kube_rehearse.server.admission.webhooks import (
    Webhook,
    rules_match,
    selects_namespace,
    selects_object,
    webhooks_in,
)
from kube_rehearse.server.cel.conditions import conditions_hold
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.openapi import nearest_version

EXPLANATION = """
A fail-closed webhook intercepts the creation of its own backend's pods. While one backend pod runs, all
is well. Once none does, on a first install or after a node is lost, the server cannot create the pod that
would answer, and stays so until someone deletes the webhook.

Exclude the backend from the webhook: its namespace by `kubernetes.io/metadata.name`, or its pods by label.
"""
_POD = Resource("", "v1", "Pod", "pods", namespaced=True)
_REPLICA_SET = Resource("apps", "v1", "ReplicaSet", "replicasets", namespaced=True)


@rule(
    "webhook-deadlock",
    Severity.WARNING,
    "A fail-closed webhook intercepts its own backend's pods.",
    EXPLANATION,
)
def webhook_deadlock(rehearsal: Rehearsal) -> Iterator[Problem]:
    for webhook in webhooks_in(rehearsal.after):
        needed = [
            resource
            for resource in (_POD, _REPLICA_SET)
            if _guards_creation(webhook, resource, rehearsal.after)
        ]
        if not needed or webhook.service is None:
            continue
        for workload_id, workload in workloads_behind(rehearsal.after, webhook.service).items():
            spots = _spots(webhook, workload_id, rehearsal)
            resource = needed[0]
            child = {"apiVersion": resource.api_version, "kind": resource.kind, **template_of(workload)}
            if (
                spots
                and (resource is _POD or workload_id.kind == "Deployment")
                and _intercepts(webhook, resource, child, workload_id, rehearsal.after)
            ):
                yield Problem(
                    f"webhook {webhook.name} intercepts the {resource.plural} of its own backend, {workload_id}",
                    f"add a namespaceSelector with kubernetes.io/metadata.name NotIn [{workload_id.namespace}], or an "
                    "objectSelector that leaves the backend out; the webhook then no longer checks what is left out",
                    spots,
                    details=(("outcome", "once no backend pod is running, none can be created"),),
                )


def _guards_creation(webhook: Webhook, resource: Resource, state: ClusterState) -> bool:
    rules, policy = dig_maps(webhook.spec, "rules"), webhook.spec.get("matchPolicy")
    return webhook.fails_closed and rules_match(
        rules, policy, resource, "CREATE", nearest_version(state.version)
    )


def _intercepts(
    webhook: Webhook, resource: Resource, child: Json, owner: ObjectId, state: ClusterState
) -> bool:
    child_id = ObjectId(resource.group, resource.kind, owner.namespace, "")
    if not (
        selects_namespace(webhook, owner.namespace or "", state)
        and selects_object(webhook, child_id, child, None)
    ):
        return False
    conditions = dig_maps(webhook.spec, "matchConditions")
    context = Context(resource, child_id, nearest_version(state.version), state, lambda _what, _object: None)
    child = with_value(child, ("metadata", "namespace"), owner.namespace)
    return (
        not conditions
        or conditions_hold(conditions, new=child, old=None, operation="CREATE", context=context) is True
    )


def _spots(webhook: Webhook, workload_id: ObjectId, rehearsal: Rehearsal) -> tuple[Spot, ...]:
    """Empty if the apply holds neither the webhook nor its backend."""
    steps = rehearsal.steps_by_object
    configuration = [
        Spot(step, ("webhooks", webhook.index, "rules")) for step in steps.get(webhook.configuration, [])
    ]
    return (*configuration[-1:], *map(Spot, steps.get(workload_id, [])[-1:]))
