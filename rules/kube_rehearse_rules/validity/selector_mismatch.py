from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.selectors import format_selector
from kube_rehearse.model.values import dig_map
from kube_rehearse.model.workloads import pod_labels_of
from kube_rehearse_rules.common.explaining import by_step, refusal_problem
from kube_rehearse_rules.common.selector_fields import SELECTOR

EXPLANATION = """
A workload's selector must match the labels of its own pod template, or it could never find the pods that
it creates. Both are judged after the merge with the live object.

Add the missing labels to the pod template. Changing the selector instead works only for a new workload.
"""


@rule("selector-mismatch", Severity.ERROR, "A selector does not match its own pod template.", EXPLANATION)
def selector_mismatch(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, (refusal, *_) in by_step(rehearsal.refused(Reason.SELECTOR_MISMATCH)):
        selector = dig_map(step.after, *SELECTOR)
        selector = selector if step.id.group else {"matchLabels": selector}
        labels = format_selector({"matchLabels": pod_labels_of(step.after)}) or "(none)"
        cost = "; that restarts the pods if the live template differs" if step.before else ""
        yield refusal_problem(
            step,
            refusal,
            f"{step.id} has a selector that does not match its pod template",
            f"give the pod template the labels that the selector asks for{cost}",
            (("selector", format_selector(selector)), ("pod labels", labels)),
        )
