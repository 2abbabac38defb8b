from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.selectors import format_selector, selects
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_map, dig_text
from kube_rehearse.model.workloads import (
    ROLLING_KINDS,
    STATEFUL_SET,
    containers_of,
    pod_count,
    pod_labels_of,
    template_of,
    workloads_in,
)

EXPLANATION = """
A workload keeps its name or its selector and changes its kind, say from StatefulSet to Deployment. To the
server these are two objects, and an applier that does not prune leaves the old one running. Both then serve
behind the same Service, and a controller that expects to be alone runs twice.

Delete the old workload once the new one is ready, or before the apply if two must never run at once.
"""


@rule(
    "workload-kind-change",
    Severity.WARNING,
    "A workload changes kind and leaves the old one running.",
    EXPLANATION,
)
def workload_kind_change(rehearsal: Rehearsal) -> Iterator[Problem]:
    left = dict(_left_running(rehearsal))
    by_selector = {_selection(key, body): key for key, body in left.items()}
    for step in rehearsal.steps_of(*ROLLING_KINDS) if left else ():
        if step.action in (Action.REJECT, Action.SKIP, Action.DELETE):
            continue
        candidates = [ObjectId(*kind, step.id.namespace, step.id.name) for kind in ROLLING_KINDS]
        if step.action is Action.CREATE and (renamed := by_selector.get(_selection(step.id, step.after))):
            candidates.append(renamed)
        for old_id in dict.fromkeys(candidates):
            if old_id.kind != step.id.kind and old_id in left and _related(left[old_id], step):
                yield _problem(step, old_id)


def _left_running(rehearsal: Rehearsal) -> Iterator[tuple[ObjectId, Json]]:
    """The workloads that the input does not hold, and that the apply does not delete."""
    for namespace in dict.fromkeys(step.id.namespace for step in rehearsal.steps_of(*ROLLING_KINDS)):
        for key, body in workloads_in(rehearsal.after, namespace).items():
            written = any(step.manifest for step in rehearsal.steps_by_object.get(key, ()))
            if not written and pod_count(key, body) != 0:
                yield key, body


def _selection(key: ObjectId, workload: Json | None) -> tuple[str | None, str]:
    return key.namespace, format_selector(dig_map(workload, "spec", "selector"))


def _problem(step: Step, old_id: ObjectId) -> Problem:
    kind = old_id.kind
    old = f"a {kind} of the same name" if old_id.name == step.id.name else str(old_id)
    claims = "; its claims stay" if old_id.group_kind == STATEFUL_SET else ""
    return Problem(
        f"{step.id} replaces {old}, which keeps running",
        f"delete the {kind}: after the apply for no downtime, "
        f"or before it if two must not run at once{claims}",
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
