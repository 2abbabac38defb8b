from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import (
    Json,
    dig_list,
    dig_map,
    dig_text,
)
from kube_rehearse.model.workloads import (
    ROLLING_KINDS,
)
from kube_rehearse_rules.common.selector_fields import SELECTOR
from kube_rehearse_rules.common.stamps import Stamp, stamps_in

EXPLANATION = """
A revision stamp, such as a chart version or a build id, is in a field that cannot change: a workload's
selector, or the labels of a StatefulSet's claim template. This apply goes through, and the next release,
which brings a new value, will be refused.

Take the stamp out before the first install. Afterwards, pin it to its live value or replace the workload.
"""


@rule(
    "revision-in-selector",
    Severity.WARNING,
    "A revision stamp is in a field that cannot change.",
    EXPLANATION,
)
def revision_in_selector(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(*ROLLING_KINDS):
        stamps = [stamp for stamp in _frozen_stamps(step.after) if not _names_the_workload(stamp, step)]
        if stamps and step.action is not Action.REJECT:
            where = "selector" if stamps[0].path[:2] == SELECTOR else "claim template"
            remedy = "take it out; before the first install that costs nothing"
            if step.before is not None:
                remedy = f"pin it to its live value for good, which costs nothing, or take it out and replace the {step.id.kind}"
            yield Problem(
                f"{step.id} has {stamps[0]} ({stamps[0].what}) in its {where}, so the next release will be refused",
                remedy,
                tuple(Spot(step, stamp.path) for stamp in stamps),
            )


def _frozen_stamps(workload: Json | None) -> Iterator[Stamp]:
    yield from stamps_in(dig_map(workload, *SELECTOR, "matchLabels"), (*SELECTOR, "matchLabels"))
    for index in range(len(dig_list(workload, "spec", "volumeClaimTemplates"))):
        for place in ("label", "annotation"):
            path = ("spec", "volumeClaimTemplates", index, "metadata", f"{place}s")
            yield from stamps_in(dig_map(workload, *path), path, place)


def _names_the_workload(stamp: Stamp, step: Step) -> bool:
    """Then each release makes a workload of its own, as a blue-green rollout does."""
    value = dig_text(step.after, *stamp.path)
    return value in step.id.name or value.replace(".", "-") in step.id.name
