from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import (
    ObjectId,
)
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import (
    Json,
    dig_map,
    dig_text,
)
from kube_rehearse.model.workloads import (
    ROLLING_KINDS,
    STATEFUL_SET,
    containers_of,
    pod_count,
    pod_labels_of,
    template_of,
)
from kube_rehearse_rules.common.commands import kubectl

EXPLANATION = """
A workload keeps its name and changes its kind, say from StatefulSet to Deployment. To the server these
are two objects, and an applier that does not prune leaves the old one running. Both then serve behind the
same Service, and a controller that expects to be alone runs twice.

Delete the old workload once the new one is ready, or before the apply if two must never run at once.
"""


@rule(
    "workload-kind-change",
    Severity.WARNING,
    "A workload changes kind and leaves the old one running.",
    EXPLANATION,
)
def workload_kind_change(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(*ROLLING_KINDS):
        if step.action in (Action.REJECT, Action.SKIP, Action.DELETE):
            continue
        for group, kind in ROLLING_KINDS:
            old_id = ObjectId(group, kind, step.id.namespace, step.id.name)
            old = rehearsal.after.get(old_id)
            if (
                old
                and not any(other.manifest for other in rehearsal.steps_by_object.get(old_id, ()))
                and pod_count(old_id, old) != 0
                and _related(old, step)
            ):
                claims = "; its claims stay" if old_id.group_kind == STATEFUL_SET else ""
                yield Problem(
                    f"{step.id} replaces a {kind} of the same name, which keeps running",
                    f"delete the {kind}: after the apply for no downtime, or before it if two must not run at once{claims}",
                    (Spot(step, ("kind",)),),
                    commands=(kubectl("delete", old_id),),
                )


def _related(old: Json, step: Step) -> bool:
    if selects(dig_map(old, "spec", "selector"), pod_labels_of(step.after)):
        return True
    return step.before is None and bool(_repositories(old) & _repositories(step.after))


def _repositories(workload: Json | None) -> set[str]:
    images = (
        dig_text(container, "image") for container in containers_of(dig_map(template_of(workload), "spec"))
    )
    return {image.rpartition("/")[2].partition("@")[0].partition(":")[0] for image in images}
