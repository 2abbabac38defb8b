from collections.abc import Iterator

from kube_rehearse.controllers.webhook_deadlocks import conversion_deadlocks
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig_text
from kube_rehearse.model.workloads import TEMPLATE
from kube_rehearse.server.admission.conversion import conversion_service
from kube_rehearse.server.catalog import kind_defined_by
from kube_rehearse.server.custom.schemas import storage_version

EXPLANATION = """
One apply changes a CRD's storage version and restarts the backend of its conversion webhook, and that backend
has the right to write objects of the CRD. After the change, the server needs the webhook to convert every
stored object. If the backend reads or writes one of them before it starts to serve, it waits for itself. Once
the old pod is gone, the new one never becomes ready, although the apply has succeeded.

The rule looks at the CRD after the merge, so it also sees a webhook that an operator patched into it at run
time.

If the versions differ only in name, set the conversion strategy to `None`. Otherwise upgrade in two steps.
First apply the backend and the new version, and keep the old storage version. Change the storage version once
the backend has rolled out.
"""


@rule(
    "conversion-webhook-deadlock",
    Severity.WARNING,
    "A storage version changes while the conversion backend, which uses that resource, restarts.",
    EXPLANATION,
)
def conversion_webhook_deadlock(rehearsal: Rehearsal) -> Iterator[Problem]:
    for crd, restart, service, binding in conversion_deadlocks(rehearsal):
        old, new = storage_version(crd.before), storage_version(crd.after)
        stored = rehearsal.before.of_kind(kind_defined_by(crd.after or {}))
        plural = dig_text(crd.after, "spec", "names", "plural")
        yield Problem(
            f"{crd.id} moves its storage to {new} while its conversion backend restarts",
            "set spec.conversion to {strategy: None, webhook: null} if the versions differ only in name; "
            f"no field is then converted. Or take two applies: the backend and {new} with storage still on "
            f"{old}, and the storage version once the backend has rolled out",
            (Spot(crd, ("spec", "versions")), Spot(restart, TEMPLATE, "the backend restarts")),
            details=(
                (f"stored as {old}", some(stored, 3) or "any that exist (the state does not list them)"),
                ("webhook", f"{service}{_where_from(crd)}"),
                ("backend", f"{restart.id} restarts, and {binding} lets it write {plural}"),
                ("outcome", "if it does so before it serves, it waits for itself once the old pod is gone"),
            ),
        )


def _where_from(step: Step) -> str:
    written = conversion_service(step.manifest.body if step.manifest else None)
    return "" if written else " (not in the manifest; kept from the live CRD)"
