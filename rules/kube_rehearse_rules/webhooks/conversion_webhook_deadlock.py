from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import CRD
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig_text
from kube_rehearse.model.workloads import TEMPLATE
from kube_rehearse.server.admission.backends import workloads_behind
from kube_rehearse.server.admission.conversion import conversion_service
from kube_rehearse.server.catalog import kind_defined_by
from kube_rehearse.server.custom.schemas import storage_version
from kube_rehearse_rules.common.rights import binding_that_lets_write

EXPLANATION = """
An apply changes a CRD's storage version and restarts the backend of its conversion webhook, and that
backend may itself write the resource. From then on the stored objects can be reached only through the
webhook. A backend that reads or writes one of them before it serves waits for itself: once the old pod is
gone, the new one never becomes ready. The apply itself succeeds.

The CRD is judged after the merge, so a webhook that was patched into it at run time counts.

If the versions differ only in name, set the conversion strategy to `None`. Otherwise upgrade in two steps:
the backend and the new version first, with the old storage version, and the storage version after.
"""


@rule(
    "conversion-webhook-deadlock",
    Severity.WARNING,
    "A storage version changes while the conversion backend, which uses that resource, restarts.",
    EXPLANATION,
)
def conversion_webhook_deadlock(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(CRD):
        service = conversion_service(step.after)
        if not (service and step.before and step.after) or step.action in (Action.REJECT, Action.SKIP):
            continue
        old, new = storage_version(step.before), storage_version(step.after)
        kind = kind_defined_by(step.after)
        stored = rehearsal.before.of_kind(kind)
        if old == new or (not stored and rehearsal.before.covers(Scope(*kind))):
            continue
        for backend_id, backend in workloads_behind(rehearsal.after, service).items():
            restart = next((s for s in rehearsal.steps_by_object.get(backend_id, ()) if s.restarts), None)
            plural = dig_text(step.after, "spec", "names", "plural")
            binding = restart and binding_that_lets_write(
                rehearsal.after, backend_id, backend, kind[0], plural
            )
            if restart and binding and not _was_awaited(restart, step, rehearsal):
                objects = some(stored, 3) or "any that exist (the state does not list them)"
                yield Problem(
                    f"{step.id} moves its storage to {new} while its conversion backend restarts",
                    "set spec.conversion to {strategy: None, webhook: null} if the versions differ only "
                    "in name; no field is then converted. Or take two applies: "
                    f"the backend and {new} with storage still on {old}, "
                    "and the storage version once the backend has rolled out",
                    (Spot(step, ("spec", "versions")), Spot(restart, TEMPLATE)),
                    details=(
                        (f"stored as {old}", objects),
                        ("webhook", f"{service}{_where_from(step)}"),
                        ("backend", f"{backend_id} restarts, and {binding} lets it write {plural}"),
                        (
                            "outcome",
                            "if it does so before it serves, "
                            "it waits for its own webhook once the old pod is gone",
                        ),
                    ),
                )


def _was_awaited(restart: Step, crd: Step, rehearsal: Rehearsal) -> bool:
    """Argo CD finishes the rollout of an earlier wave before it goes on."""
    earlier = rehearsal.steps.index(restart) < rehearsal.steps.index(crd)
    return rehearsal.options.applier == "argocd" and earlier and restart.stage != crd.stage


def _where_from(step: Step) -> str:
    written = conversion_service(step.manifest.body if step.manifest else None)
    return "" if written else " (not in the manifest; kept from the live CRD)"
