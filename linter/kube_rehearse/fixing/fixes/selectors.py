"""Keeps the live selector, and gives the pod template the labels that it asks for."""

from collections.abc import Iterator

from kube_rehearse.fixing.edits import Edit, Put, edits_between
from kube_rehearse.fixing.proposals import Case, Proposal
from kube_rehearse.model.display import some
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text, holds_unknown
from kube_rehearse.model.workloads import TEMPLATE, pod_labels_of
from kube_rehearse_rules.common.selector_fields import SELECTOR

_SUMMARY = "keep the live selector"


def keep_live_selector(case: Case) -> Iterator[Proposal]:
    for step, manifest in case.steps:
        # A Job's selector is made by the server, and has no place in a manifest.
        if step.id.group != "apps" or all(one.reason is not Reason.IMMUTABLE for one in step.refusals):
            continue
        live, written = dig_map(step.before, *SELECTOR), dig(manifest.body, *SELECTOR)
        labels = pod_labels_of(manifest.body)
        needed = _labels_needed(live, labels, pod_labels_of(step.before))
        edits: list[Edit] = [*edits_between(written, live, SELECTOR)]
        edits += [Put((*TEMPLATE, "metadata", "labels", name), value) for name, value in needed.items()]
        obstacle = caution = ""
        if holds_unknown([live, written, [labels.get(name) for name in needed]]):
            obstacle = "the selector or its labels hold a value that is filled in later"
        if reverted := [name for name in needed if name in labels]:
            caution = (
                f"the pod label {some(reverted)} goes back to its live value, "
                "so a Service or a policy that selects the new value would miss the pods"
            )
        yield Proposal(case.finding, _SUMMARY, {manifest: edits}, caution, obstacle)


def _labels_needed(selector: Json, labels: Json, live_labels: Json) -> Json:
    wanted = dict(dig_map(selector, "matchLabels"))
    for term in dig_maps(selector, "matchExpressions"):
        name = dig_text(term, "key")
        if name in live_labels and not selects({"matchExpressions": [term]}, labels):
            wanted[name] = live_labels[name]
    return {name: value for name, value in wanted.items() if labels.get(name) != value}
