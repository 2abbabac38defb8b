"""What a pod asks for as a whole. An amount that is not known raises UnknownValueError."""

from fractions import Fraction

from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import quantities
from kube_rehearse.server.builtin.pods.resources import amounts_in, is_pod_level, peak_amounts

Amounts = dict[str, Fraction]


def pod_requests(spec: Json) -> Amounts:
    """What the scheduler and a quota count: the containers at their peak, and the runtime's overhead."""
    totals = pod_totals(spec, "requests")
    return totals | {name: totals.get(name, 0) + more for name, more in amounts_in(spec, "overhead").items()}


def pod_limits(spec: Json) -> Amounts:
    overhead = amounts_in(spec, "overhead")
    return {
        name: total and total + overhead.get(name, 0) for name, total in pod_totals(spec, "limits").items()
    }


def pod_totals(spec: Json, side: str) -> Amounts:
    """`side` is requests or limits. What the pod sets for itself takes the place of its containers' sum."""
    own = amounts_in(spec, "resources", side)
    # A container's request defaults to its limit, which a template does not show.
    return peak_amounts(spec, "limits", side) | {
        name: amount for name, amount in own.items() if is_pod_level(name)
    }


def written(amount: Fraction, name: str) -> str:
    """As a manifest would give that resource, such as `1500m` or `2Gi`."""
    is_bytes = any(word in name for word in ("memory", "storage", "hugepages")) and not name.endswith(
        "claims"
    )
    if is_bytes:
        return min(quantities.written(amount, binary=True), quantities.written(amount), key=len)
    return str(amount) if amount.denominator == 1 else quantities.written(amount)
