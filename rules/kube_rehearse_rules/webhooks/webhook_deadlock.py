from collections.abc import Iterator

from kube_rehearse.controllers.webhook_deadlocks import admission_deadlocks
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule

EXPLANATION = """
A webhook with `failurePolicy: Fail` intercepts something that its own backend needs in order to start. That
can be the backend's pods, a Secret that they need and that does not exist yet, or its workload or Service in
this same apply. As long as one backend pod runs, nothing goes wrong. When none does, as on a first install or
after a node is lost, the server refuses to create the pods that would answer the webhook. That lasts until
someone deletes the webhook.

Exclude the backend from the webhook, with a `namespaceSelector` on `kubernetes.io/metadata.name` or with an
`objectSelector`.
"""


@rule(
    "webhook-deadlock",
    Severity.WARNING,
    "A webhook intercepts what its own backend needs.",
    EXPLANATION,
)
def webhook_deadlock(rehearsal: Rehearsal) -> Iterator[Problem]:
    steps = rehearsal.steps_by_object
    for deadlock in admission_deadlocks(rehearsal):
        webhook = deadlock.webhook
        namespace = webhook.service and webhook.service.namespace
        rules = [
            Spot(step, ("webhooks", webhook.index, "rules")) for step in steps.get(webhook.configuration, [])
        ]
        yield Problem(
            str(deadlock),
            f"add a namespaceSelector with kubernetes.io/metadata.name NotIn [{namespace}], or an "
            "objectSelector that leaves the backend out; the webhook then no longer checks what is left out",
            (*rules[-1:], *(Spot(one, label="its backend") for one in steps.get(deadlock.backend, [])[-1:])),
            details=(("outcome", "once no backend pod is running, none can be started"),),
        )
