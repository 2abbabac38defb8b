"""A client-side patch that goes through and leaves out an item of the manifest."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import SERVICE
from kube_rehearse.model.paths import FieldPath, format_path, translate
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig, dig_list, dig_maps, holds_unknown
from kube_rehearse.model.workloads import ROLLING_KINDS, TEMPLATE
from kube_rehearse_rules.common.managers import is_server_side

EXPLANATION = """
    kubectl and Helm 3 merge ports by their number alone, and `env` by name. Where two items share that key,
    in the manifest or on the live object, the patch cannot tell them apart: adding UDP beside TCP on one
    port is dropped, and removing one of two `env` entries with the same name removes both. The apply
    reports success.

    Replace the object once, or apply it server-side, which tells ports apart by number and protocol.
"""


@rule("merge-loses-item", Severity.WARNING, "A port or variable is lost in a client-side merge", EXPLANATION)
def merge_loses_item(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(SERVICE, *ROLLING_KINDS):
        was_patched = step.after is not step.before and step.action in (Action.UPDATE, Action.UNCHANGED)
        if not was_patched or step.manifest is None or is_server_side(step, rehearsal.options):
            continue
        for owner, name, key in _lists_of(step):
            written = dig_maps(step.manifest.body, *translate(owner, step.after, step.manifest.body), name)
            stored = {_identity(item, key) for item in dig_maps(step.after, *owner, name)}
            lost = [
                item for item in written if _identity(item, key) not in stored and not holds_unknown(item)
            ]
            if lost:
                yield Problem(
                    f"{step.id} ends up without {_identity(lost[0], key)} in {format_path((*owner, name))}, "
                    f"as the patch cannot tell apart items with the same {key}",
                    "replace the object once (`kubectl replace --save-config`), which discards what others "
                    "have set on it, or apply it server-side",
                    (Spot(step, (*owner, name)),),
                )


def _lists_of(step: Step) -> Iterator[tuple[FieldPath, str, str]]:
    """What holds each list, its name, and the key that it is merged by."""
    if step.id.group_kind == SERVICE:
        yield ("spec",), "ports", "port"
    for group in ("initContainers", "containers"):
        for index in range(len(dig_list(step.after, *TEMPLATE, "spec", group))):
            yield (*TEMPLATE, "spec", group, index), "ports", "containerPort"
            yield (*TEMPLATE, "spec", group, index), "env", "name"


def _identity(item: Json, key: str) -> str:
    return str(item.get(key)) if key == "name" else f"{item.get(key)}/{dig(item, 'protocol') or 'TCP'}"
