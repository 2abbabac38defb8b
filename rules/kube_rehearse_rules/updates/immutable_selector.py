from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.selectors import format_selector
from kube_rehearse.model.values import dig_map
from kube_rehearse_rules.common.explaining import by_step, refusal_problem
from kube_rehearse_rules.common.remedies.delete_and_create import remedy_for
from kube_rehearse_rules.common.selector_fields import SELECTOR, is_about_selector

EXPLANATION = """
The selector of a Deployment, StatefulSet, DaemonSet, ReplicaSet or Job cannot change. The server compares
its structure and not its meaning, so rewriting `matchLabels` as `matchExpressions` is refused too.

What counts is the selector after the merge. An applier keeps labels that it did not set itself, so a
manifest with one label can yield a selector with three, and dropping a label can be harmless.

Keep the live selector, and add new labels to the pod template only. If the selector must change, the
workload must be replaced; the finding gives the commands that keep its pods running.
"""
_KEEPING = "keep the live selector and give the pod template its labels, which needs no replacement"


@rule("immutable-selector", Severity.ERROR, "A workload's selector changes.", EXPLANATION)
def immutable_selector(rehearsal: Rehearsal) -> Iterator[Problem]:
    refused = (pair for pair in rehearsal.refused(Reason.IMMUTABLE) if is_about_selector(*pair))
    for step, (refusal, *_) in by_step(refused):
        live, merged = dig_map(step.before, *SELECTOR), dig_map(step.after, *SELECTOR)
        written = dig_map(step.manifest.body if step.manifest else None, *SELECTOR, "matchLabels")
        kept = [name for name in dig_map(merged, "matchLabels") if name not in written]
        why = f"   (the merge keeps {some(kept)}, which this applier did not set)" if kept else ""
        remedy, commands = remedy_for(step, rehearsal, _KEEPING)
        yield refusal_problem(
            step,
            refusal._replace(path=SELECTOR),
            f"{step.id} cannot change its selector",
            remedy,
            (("live", format_selector(live)), ("would be", format_selector(merged) + why)),
            commands,
        )
