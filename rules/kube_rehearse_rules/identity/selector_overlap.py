from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.selectors import format_selector, selects
from kube_rehearse.model.values import Json, dig_map
from kube_rehearse.model.workloads import ROLLING_KINDS, pod_labels_of, workloads_in
from kube_rehearse_rules.common.explaining import MOST_SPOTS
from kube_rehearse_rules.common.selector_fields import SELECTOR

EXPLANATION = """
Two workloads in one namespace have selectors that match each other's pods. The server accepts this, and
owner references keep the controllers from taking each other's running pods. But `kubectl logs`, autoscalers
and disruption budgets go by the selector and see both, and an orphaned pod goes to whichever asks first.
An overlap in one direction only is a note.

Add a label that tells them apart to each selector and pod template. A selector cannot change, so a workload
that exists already must be replaced.
"""
_REMEDY = (
    "add a label such as app.kubernetes.io/component to each selector and pod template; "
    "a workload that exists already must then be replaced, as selectors cannot change"
)


@rule("selector-overlap", Severity.WARNING, "Two workloads select each other's pods.", EXPLANATION)
def selector_overlap(rehearsal: Rehearsal) -> Iterator[Problem]:
    steps = {step.id: step for step in rehearsal.steps_of(*ROLLING_KINDS) if step.manifest and not step.hook}
    workloads: dict[ObjectId, Json] = {}
    for namespace in dict.fromkeys(key.namespace for key in steps):
        workloads |= workloads_in(rehearsal.after, namespace)
    index = _index_by_pod_label(workloads)
    reported: set[ObjectId] = set()
    for key, step in steps.items():
        if key in reported or key not in workloads:
            continue
        selector = dig_map(workloads[key], *SELECTOR)
        postings = [
            index[key.namespace, name, str(value)] for name, value in dig_map(selector, "matchLabels").items()
        ]
        selected = [
            other
            for other in min(postings, key=len, default=index[key.namespace, "", ""])
            # The same name under another kind is workload-kind-change's to report.
            if other != key and (other in steps or other.name != key.name)
            if selector and selects(selector, pod_labels_of(workloads[other]))
        ]
        if not selected:
            continue
        mutual = [
            o for o in selected if selects(dig_map(workloads[o], *SELECTOR), pod_labels_of(workloads[key]))
        ]
        reported.update(mutual)
        others = [steps[other] for other in mutual or selected if other in steps]
        spots = tuple(Spot(each, SELECTOR) for each in (step, *others)[:MOST_SPOTS])
        details = (("selector", format_selector(selector)),)
        if mutual:
            yield Problem(
                f"{key} and {some(mutual, 3)} select each other's pods", _REMEDY, spots, details=details
            )
        else:
            yield Problem(
                f"{key} also selects the pods of {some(selected, 3)}", _REMEDY, spots, Severity.NOTE, details
            )


def _index_by_pod_label(workloads: dict[ObjectId, Json]) -> dict[tuple[str | None, str, str], list[ObjectId]]:
    """The empty label lists a whole namespace."""
    index = defaultdict(list)
    for key, body in workloads.items():
        for name, value in (("", ""), *pod_labels_of(body).items()):
            index[key.namespace, name, str(value)].append(key)
    return index
