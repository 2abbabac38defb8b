"""PriorityClasses."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin.checks import one_of, shape
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differs, immutable
from kube_rehearse_schemas.groups.scheduling import HIGHEST_USER_PRIORITY, SYSTEM_PRIORITIES


def _leaves_system_alone(priority: Json, _path: FieldPath, review: Review) -> None:
    name = review.context.id.name
    if not name.startswith("system-"):
        if priority["value"] > HIGHEST_USER_PRIORITY:
            review.refuse(("value",), f"must be at most {HIGHEST_USER_PRIORITY}")
    elif differs(SYSTEM_PRIORITIES.get(name), priority["value"]) or priority.get("globalDefault") is True:
        review.refuse(("metadata", "name"), "may start with 'system-' only for the server's own classes")


def _is_the_only_default(priority: Json, _path: FieldPath, review: Review) -> None:
    if priority.get("globalDefault") is not True:
        return
    own = review.context.id
    for key, other in review.context.state.of_kind(own.group_kind).items():
        if key != own and other.get("globalDefault") is True:
            message = f"cannot be true while {key} is the default"
            review.add(Refusal(Reason.INVALID, ("globalDefault",), message, new=True, culprit=key))


KINDS = {
    "PriorityClass": Kind(
        check=shape(
            {"preemptionPolicy": one_of("PreemptLowerPriority", "Never")},
            _leaves_system_alone,
            _is_the_only_default,
        ),
        update=[immutable("value", "preemptionPolicy")],
    )
}
