"""An object's real changes, after merging and defaulting."""

from typing import NamedTuple

from kube_rehearse.model.changes import changes
from kube_rehearse.model.display import show
from kube_rehearse.model.objects import content_of
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.steps import Step
from kube_rehearse.model.workloads import TEMPLATE


class FieldDiff(NamedTuple):
    field: str
    old: str
    new: str
    restarts: bool
    certain: bool


def field_diffs(step: Step) -> list[FieldDiff]:
    if step.before is None or step.after is None:
        return []
    return [
        FieldDiff(
            format_path(change.path),
            show(step.id, change.path, change.old),
            show(step.id, change.path, change.new),
            step.restarts and change.certain and change.path[:2] == TEMPLATE,
            change.certain,
        )
        for change in changes(content_of(step.before), content_of(step.after))
    ]
