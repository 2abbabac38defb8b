"""PriorityClasses."""

from kube_rehearse.model.paths import FieldPath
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


KINDS = {
    "PriorityClass": Kind(
        check=shape(
            {"preemptionPolicy": one_of("PreemptLowerPriority", "Never")},
            _leaves_system_alone,
        ),
        update=[immutable("value", "preemptionPolicy")],
    )
}
