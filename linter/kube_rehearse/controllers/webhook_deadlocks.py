"""Webhook backends that cannot start, because starting takes an answer from the webhook itself."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kube_rehearse.controllers.pods import pod_of
from kube_rehearse.model.objects import CRD, SECRET, ObjectId, Resource
from kube_rehearse.model.references import Need, references_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_text
from kube_rehearse.model.workloads import DEPLOYMENT, ROLLING_KINDS, account_of
from kube_rehearse.server.admission.backends import is_behind, workloads_behind
from kube_rehearse.server.admission.conversion import conversion_service
from kube_rehearse.server.admission.webhooks import Webhook, intercepts, webhooks_in
from kube_rehearse.server.catalog import kind_defined_by
from kube_rehearse.server.custom.schemas import storage_version
from kube_rehearse.server.rbac import binding_that_allows

_PODS = Resource("", "v1", "Pod", "pods", namespaced=True)
_REPLICA_SETS = Resource("apps", "v1", "ReplicaSet", "replicasets", namespaced=True)
_SECRETS = Resource("", "v1", "Secret", "secrets", namespaced=True)
_WRITES = ("create", "update", "patch")


class AdmissionDeadlock(NamedTuple):
    webhook: Webhook
    backend: ObjectId
    """Its workload, or its Service."""
    intercepted: str = ""
    """The resource that a controller must create for the backend. Empty if it is the backend itself."""

    def __str__(self) -> str:
        what = f"{self.backend}, which its own backend needs"
        if self.intercepted:
            what = f"the {self.intercepted} of its own backend, {self.backend}"
        return f"webhook {self.webhook.name} intercepts {what}"


class ConversionDeadlock(NamedTuple):
    crd: Step
    restart: Step
    service: ObjectId
    binding: ObjectId
    """What lets the backend write the CRD's objects."""


def admission_deadlocks(rehearsal: Rehearsal) -> Iterator[AdmissionDeadlock]:
    """Those of which the apply holds the webhook or the backend."""
    state, written = rehearsal.after, rehearsal.steps_by_object
    refused: dict[tuple[ObjectId | None, str], list[ObjectId]] = defaultdict(list)
    for step, refusal in rehearsal.refused(Reason.WEBHOOK_NOT_READY):
        if refusal.new and _is_part_of_backend(step, refusal.new, rehearsal):
            refused[refusal.culprit, refusal.party].append(step.id)
    for webhook in webhooks_in(state):
        if own := refused[webhook.configuration, webhook.name]:
            yield AdmissionDeadlock(webhook, own[0])
        elif webhook.fails_closed and webhook.service:
            for key, workload in workloads_behind(state, webhook.service).items():
                if key in written or webhook.configuration in written:
                    made = _made_by_controllers(key, workload, state)
                    caught = (kind.plural for kind, body in made if intercepts(webhook, kind, body, state))
                    if plural := next(caught, None):
                        yield AdmissionDeadlock(webhook, key, plural)


def _is_part_of_backend(step: Step, service_id: ObjectId, rehearsal: Rehearsal) -> bool:
    if step.id.namespace != service_id.namespace or step.id.group_kind not in ROLLING_KINDS:
        return step.id == service_id
    refused = (other.after for other in rehearsal.steps_by_object.get(service_id, ()))
    return is_behind(rehearsal.after.get(service_id) or next(refused, None), step.after)


def _made_by_controllers(
    key: ObjectId, workload: Json, state: ClusterState
) -> Iterator[tuple[Resource, Json]]:
    """What must be created before the workload has a running pod."""
    pod = pod_of(key, workload)
    yield _PODS, pod
    if key.group_kind == DEPLOYMENT:
        yield _REPLICA_SETS, {**workload, "kind": "ReplicaSet", "metadata": pod["metadata"]}
    for reference in references_of(key, workload):
        secret = reference.target
        if secret.group_kind == SECRET and reference.need is Need.REQUIRED and state.lacks(secret):
            metadata = {"name": secret.name, "namespace": secret.namespace}
            yield _SECRETS, {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}


def conversion_deadlocks(rehearsal: Rehearsal) -> Iterator[ConversionDeadlock]:
    """A CRD's storage version changes while a backend restarts that may write its objects."""
    before, after = rehearsal.before, rehearsal.after
    for crd in rehearsal.steps_of(CRD):
        service = conversion_service(crd.after)
        if not (service and crd.before and crd.after) or crd.action in (Action.REJECT, Action.SKIP):
            continue
        kind, plural = kind_defined_by(crd.after), dig_text(crd.after, "spec", "names", "plural")
        if storage_version(crd.before) == storage_version(crd.after) or (
            before.covers(Scope(*kind)) and not before.of_kind(kind)
        ):
            continue
        for key, backend in workloads_behind(after, service).items():
            restart = next((step for step in rehearsal.steps_by_object.get(key, ()) if step.restarts), None)
            if restart is None or _is_over_before(restart, crd, rehearsal):
                continue
            if binding := binding_that_allows(
                after, account_of(key, backend), _WRITES, kind[0], plural, None
            ):
                yield ConversionDeadlock(crd, restart, service, binding)


def _is_over_before(restart: Step, crd: Step, rehearsal: Rehearsal) -> bool:
    waits = rehearsal.options.profile.waits_between_stages and restart.stage != crd.stage
    return waits and rehearsal.steps.index(restart) < rehearsal.steps.index(crd)
