"""PodDisruptionBudgets."""

from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import all_of, at_most_one, one_of, shape
from kube_rehearse.server.builtin.registry import Kind

_AMOUNT = all_of(formats.COUNT_OR_PERCENTAGE, formats.AT_MOST_100_PERCENT)
_SPEC = shape(
    {
        "minAvailable": _AMOUNT,
        "maxUnavailable": _AMOUNT,
        "selector": formats.LABEL_SELECTOR,
        "unhealthyPodEvictionPolicy": one_of("IfHealthyBudget", "AlwaysAllow"),
    },
    at_most_one("minAvailable", "maxUnavailable"),
)

KINDS = {
    "PodDisruptionBudget": Kind(
        check=shape({"spec": _SPEC}), name=formats.PATH_SEGMENT, plain_finalizers=True
    )
}
