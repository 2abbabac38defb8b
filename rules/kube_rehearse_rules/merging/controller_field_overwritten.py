"""An apply that resets what a controller manages."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.merging.controlled.bundles import overwritten_bundles
from kube_rehearse_rules.merging.controlled.reconciled import reconciled_objects
from kube_rehearse_rules.merging.controlled.replicas import overwritten_replicas

EXPLANATION = """
    Some fields belong to a controller. An apply that sets them goes through, and is wrong until the
    controller notices.

    - `replicas` under an autoscaler: every apply scales the workload to the manifest's number. Merely
      deleting the line makes a client-side apply scale it to one, so the finding says how to hand the field
      over.
    - An injected `caBundle`: until it is injected again, the API server cannot call the webhook or
      aggregated API.
    - An object that a running reconciler writes, such as a CRD or webhook configuration that an operator
      keeps up to date, or the rules of an aggregated ClusterRole: the change is undone, and the two may go
      on undoing each other.

    If the manifest sets `replicas` and the workload runs that many at present, the finding is a note.
"""


@rule(
    "controller-field-overwritten",
    Severity.WARNING,
    "The apply resets a field that a controller manages",
    EXPLANATION,
)
def controller_field_overwritten(rehearsal: Rehearsal) -> Iterator[Problem]:
    yield from overwritten_replicas(rehearsal)
    yield from overwritten_bundles(rehearsal)
    yield from reconciled_objects(rehearsal)
