import re
from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig, dig_list, dig_map, dig_text, without
from kube_rehearse.model.workloads import JOB, ROLLING_KINDS
from kube_rehearse_rules.common.explaining import MOST_SPOTS
from kube_rehearse_rules.common.selector_fields import SELECTOR
from kube_rehearse_rules.common.stamps import Stamp, stamps_in, template_stamps, what_stamp

EXPLANATION = """
A revision stamp, such as a chart version or a build id, is in a field that cannot change: a workload's
selector, a StatefulSet's claim template, or the pod template of a Job that stays in the cluster. This apply
goes through, and the next release, which brings a new value, will be refused.

Take the stamp out before the first install. Afterwards, pin it to its live value or replace the workload.
"""
_PLACES = {"selector": "selector", "volumeClaimTemplates": "claim template", "template": "pod template"}


@rule(
    "revision-in-selector",
    Severity.WARNING,
    "A revision stamp is in a field that cannot change.",
    EXPLANATION,
)
def revision_in_selector(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(*ROLLING_KINDS, JOB):
        stamps = [stamp for stamp in _frozen_stamps(step) if not _names_the_workload(stamp, step)]
        if stamps and step.action is not Action.REJECT and not step.hook:
            where = _PLACES[str(stamps[0].path[1])]
            remedy = "take it out; before the first install that costs nothing"
            if step.before is not None:
                remedy = (
                    "pin it to its live value, which costs nothing, "
                    f"or take it out and replace the {step.id.kind}"
                )
            yield Problem(
                f"{step.id} has {stamps[0]} ({stamps[0].what}) in its {where}, "
                "so the next release will be refused",
                remedy,
                tuple(Spot(step, stamp.path) for stamp in stamps[:MOST_SPOTS]),
            )


def _frozen_stamps(step: Step) -> Iterator[Stamp]:
    workload = step.after
    if step.id.group_kind == JOB and _outlives_the_release(step):
        yield from template_stamps(workload)
    selector = dig_map(workload, *SELECTOR)
    yield from stamps_in(dig_map(selector, "matchLabels"), (*SELECTOR, "matchLabels"))
    for index, term in enumerate(dig_list(selector, "matchExpressions")):
        name, values = dig_text(term, "key"), dig_list(term, "values")
        if dig_text(term, "operator") == "In" and values and (what := what_stamp("label", name, values[0])):
            yield Stamp((*SELECTOR, "matchExpressions", index, "values", 0), "label", name, what)
    for index in range(len(dig_list(workload, "spec", "volumeClaimTemplates"))):
        for place in ("label", "annotation"):
            path = ("spec", "volumeClaimTemplates", index, "metadata", f"{place}s")
            yield from stamps_in(dig_map(workload, *path), path, place)


def _outlives_the_release(job: Step) -> bool:
    """A Job is made anew if it is a hook, is replaced by force, expires or has a numbered name."""
    markers = str(without(annotations_of(job.after), LAST_APPLIED)).lower()
    expires = dig(job.after, "spec", "ttlSecondsAfterFinished") is not None
    numbered = not job.id.name or any(map(str.isdigit, job.id.name.rpartition("-")[2]))
    return not ("/hook" in markers or "force" in markers or expires or numbered)


def _names_the_workload(stamp: Stamp, step: Step) -> bool:
    """Then each release makes a workload of its own, as a blue-green rollout does."""
    value = dig_text(step.after, *stamp.path).replace(".", "-")
    return bool(re.search(rf"(^|-)[vr]?{re.escape(value)}(-|$)", step.id.name.replace(".", "-")))
