from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import SECRET, ObjectId, Resource, metadata_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import Json, dig, dig_maps, dig_text
from kube_rehearse.model.workloads import DEPLOYMENT, ROLLING_KINDS, template_of
from kube_rehearse.server.admission.backends import is_behind, workloads_behind
from kube_rehearse.server.admission.webhooks import (
    Webhook,
    intercepts_kind,
    selects_namespace,
    selects_object,
    webhooks_in,
)
from kube_rehearse.server.cel.conditions import conditions_hold
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.openapi import nearest_version

EXPLANATION = """
A fail-closed webhook intercepts what its own backend needs in order to start: its pods, a Secret that they
mount and that does not exist yet, or its workload or Service in this very apply. While one backend pod runs,
all is well. Once none does, on a first install or after a node is lost, the server cannot create what would
answer, and stays so until someone deletes the webhook.

Exclude the backend from the webhook: its namespace by `kubernetes.io/metadata.name`, or its objects by label.
"""
_POD = Resource("", "v1", "Pod", "pods", namespaced=True)
_REPLICA_SET = Resource("apps", "v1", "ReplicaSet", "replicasets", namespaced=True)
_SECRET = Resource("", "v1", "Secret", "secrets", namespaced=True)


@rule(
    "webhook-deadlock",
    Severity.WARNING,
    "A fail-closed webhook intercepts what its own backend needs.",
    EXPLANATION,
)
def webhook_deadlock(rehearsal: Rehearsal) -> Iterator[Problem]:
    state = rehearsal.after
    blocked: dict[tuple[ObjectId | None, str], list[Step]] = defaultdict(list)
    for step, refusal in rehearsal.refused(Reason.WEBHOOK_NOT_READY):
        if refusal.new and _is_part_of_backend(step, refusal.new, rehearsal):
            blocked[refusal.culprit, refusal.party].append(step)
    for webhook in webhooks_in(state):
        if own := blocked[webhook.configuration, webhook.name]:
            yield _problem(
                webhook, f"{own[0].id}, which its own backend needs", _spots(webhook, own[0].id, rehearsal)
            )
        elif (
            webhook.fails_closed
            and webhook.service
            and selects_namespace(webhook, webhook.service.namespace or "", state)
        ):
            for workload_id, workload in workloads_behind(state, webhook.service).items():
                needed = _made_later(workload_id, workload, state)
                caught = next(
                    (kind for kind, made in needed if _intercepts(webhook, kind, made, workload_id, state)),
                    None,
                )
                if caught and (spots := _spots(webhook, workload_id, rehearsal)):
                    yield _problem(webhook, f"the {caught.plural} of its own backend, {workload_id}", spots)


def _problem(webhook: Webhook, what: str, spots: tuple[Spot, ...]) -> Problem:
    namespace = webhook.service and webhook.service.namespace
    return Problem(
        f"webhook {webhook.name} intercepts {what}",
        f"add a namespaceSelector with kubernetes.io/metadata.name NotIn [{namespace}], or an "
        "objectSelector that leaves the backend out; the webhook then no longer checks what is left out",
        spots,
        details=(("outcome", "once no backend pod is running, none can be started"),),
    )


def _is_part_of_backend(step: Step, service_id: ObjectId, rehearsal: Rehearsal) -> bool:
    if step.id.namespace != service_id.namespace or step.id.group_kind not in ROLLING_KINDS:
        return step.id == service_id
    refused = (other.after for other in rehearsal.steps_by_object.get(service_id, ()))
    return is_behind(rehearsal.after.get(service_id) or next(refused, None), step.after)


def _made_later(
    workload_id: ObjectId, workload: Json, state: ClusterState
) -> Iterator[tuple[Resource, Json]]:
    """What controllers must create before the workload has a running pod."""
    template = template_of(workload)
    yield _POD, template
    if workload_id.group_kind == DEPLOYMENT:
        yield _REPLICA_SET, template
    for volume in dig_maps(template, "spec", "volumes"):
        name = dig_text(volume, "secret", "secretName")
        is_missing = name and state.lacks(ObjectId(*SECRET, workload_id.namespace, name))
        if is_missing and not dig(volume, "secret", "optional"):
            yield _SECRET, {"metadata": {"name": name}}


def _intercepts(
    webhook: Webhook, resource: Resource, made: Json, owner: ObjectId, state: ClusterState
) -> bool:
    version, made_id = nearest_version(state.version), ObjectId(*resource.group_kind, owner.namespace, "")
    if not (
        intercepts_kind(webhook, resource, "CREATE", version) and selects_object(webhook, made_id, made, None)
    ):
        return False
    if not (conditions := dig_maps(webhook.spec, "matchConditions")):
        return True
    metadata = {**metadata_of(made), "namespace": owner.namespace}
    body = {**made, "apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}
    context = Context(resource, made_id, version, state, lambda _what, _object: None)
    return conditions_hold(conditions, new=body, old=None, operation="CREATE", context=context) is True


def _spots(webhook: Webhook, backend_id: ObjectId, rehearsal: Rehearsal) -> tuple[Spot, ...]:
    """Empty if the apply holds neither the webhook nor its backend."""
    steps = rehearsal.steps_by_object
    configuration = [
        Spot(step, ("webhooks", webhook.index, "rules")) for step in steps.get(webhook.configuration, [])
    ]
    return (*configuration[-1:], *map(Spot, steps.get(backend_id, [])[-1:]))
