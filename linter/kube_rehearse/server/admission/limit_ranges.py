"""LimitRanges give a new pod's containers their default resources, and bound pods and claims."""

from collections.abc import Iterator
from fractions import Fraction

from kube_rehearse.model.objects import CLAIM, ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, with_value
from kube_rehearse.model.workloads import POD
from kube_rehearse.server.admission.plugin import CREATE, Attempt, Plugin
from kube_rehearse.server.admission.pod_resources import Amounts, pod_totals, written
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.builtin.pods.resources import amounts_in
from kube_rehearse.server.unknowns import known, known_map, known_maps

LIMIT_RANGE = ("", "LimitRange")
_SIDES = {"requests": "defaultRequest", "limits": "default"}
_ANNOTATION = ("metadata", "annotations", "kubernetes.io/limit-ranger")


def _limits_of(attempt: Attempt, *types: str) -> Iterator[tuple[ObjectId, Json]]:
    for key, body in attempt.context.state.in_namespace(LIMIT_RANGE, attempt.context.id.namespace).items():
        yield from ((key, limit) for limit in dig_maps(body, "spec", "limits") if limit.get("type") in types)


def _fill_in(attempt: Attempt) -> None:
    sent = attempt.body
    limits = [limit for _, limit in _limits_of(attempt, "Container")]
    attempt.body = _with_defaults(sent, limits)
    if len(limits) > 1 and _with_defaults(sent, limits[::-1])["spec"] != attempt.body["spec"]:
        attempt.mutator = "another LimitRange, as the server takes them in any order,"


def _with_defaults(pod: Json, limits: list[Json]) -> Json:
    for limit in limits:
        spec, notes = dict(known(pod, "spec")), []
        for key, word in (("containers", "container"), ("initContainers", "init container")):
            spec[key] = known_maps(spec, key)
            for index, container in enumerate(spec[key]):
                for side, source in _SIDES.items():
                    own = known_map(container, "resources", side)
                    if added := sorted(dig_map(limit, source).keys() - own.keys()):
                        container = with_value(container, ("resources", side), limit[source] | own)
                        notes.append(f"{', '.join(added)} {side[:-1]} for {word} {container['name']}")
                spec[key][index] = container
            if not spec[key]:
                del spec[key]
        if notes:
            pod = with_value(
                {**pod, "spec": spec}, _ANNOTATION, f"LimitRanger plugin set: {'; '.join(notes)}"
            )
    return pod


def _check_limits(attempt: Attempt) -> None:
    if attempt.context.id.group_kind == CLAIM:
        if not dig(attempt.old, "metadata", "deletionTimestamp"):
            _check_claim(attempt)
    elif attempt.operation == CREATE:
        for key, limit in _limits_of(attempt, "Container", "Pod"):
            for path, whose, requests, limits in _bounded_parts(known(attempt.body, "spec"), limit["type"]):
                for side, name, message in _faults(limit, requests, limits):
                    place = (*path, "resources", side, name)
                    _refuse(attempt, key, place, f"{message}{whose}", dig(attempt.body, *place))


def _check_claim(attempt: Attempt) -> None:
    path = ("spec", "resources", "requests")
    for key, limit in _limits_of(attempt, CLAIM[1]):
        requests = amounts_in(attempt.body, *path)
        # A claim's limits are not the user's to set, so only its requests are held to the bounds.
        bounds: Json = {side: limit[side] for side in ("min", "max") if side in limit}
        for name, message in dict.fromkeys(fault[1:] for fault in _faults(bounds, requests, requests)):
            _refuse(attempt, key, (*path, name), message, dig(attempt.body, *path, name))


def _bounded_parts(spec: Json, limit_type: str) -> Iterator[tuple[FieldPath, str, Amounts, Amounts]]:
    if limit_type == "Pod":
        yield ("spec",), " for the pod as a whole", pod_totals(spec, "requests"), pod_totals(spec, "limits")
        return
    for key in CONTAINER_LISTS:
        for index, container in enumerate(known_maps(spec, key)):
            requests, limits = (amounts_in(container, "resources", side) for side in _SIDES)
            yield ("spec", key, index), "", requests, limits


def _faults(limit: Json, requests: Amounts, limits: Amounts) -> Iterator[tuple[str, str, str]]:
    """Each is a side, a resource name and a message."""
    sides = {"requests": requests, "limits": limits}
    for bound, needed, words, sign in (("min", "requests", "at least", -1), ("max", "limits", "at most", 1)):
        for name, amount in amounts_in(limit, bound).items():
            beyond = (side for side, own in sides.items() if name in own and (own[name] - amount) * sign > 0)
            if name not in sides[needed]:
                yield needed, name, f"must be set, to {words} {limit[bound][name]}"
            elif side := next(beyond, None):
                yield side, name, f"must be {words} {limit[bound][name]}"
    for name, most in amounts_in(limit, "maxLimitRequestRatio").items():
        ratio = written(most, "") if most.denominator == 1 else float(most)
        if unset := next((side for side, own in sides.items() if not own.get(name)), None):
            yield (
                unset,
                name,
                f"must be set and above zero, as a limit may be at most {ratio} times its request",
            )
        elif _exceeds_ratio(limits[name], requests[name], most):
            yield (
                "limits",
                name,
                f"must be at most {ratio} times the request of {written(requests[name], name)}",
            )


def _exceeds_ratio(limit: Fraction, request: Fraction, most: Fraction) -> bool:
    """In floating point and thousandths, as the server works it out: 1100m over 1 exceeds 1.1."""
    return float(limit * 1000) / float(request * 1000) * 1000 > float(most * 1000)


def _refuse(attempt: Attempt, limit_range: ObjectId, path: FieldPath, message: str, value: object) -> None:
    attempt.deny(
        Refusal(Reason.INVALID, path, f"{message}, by {limit_range}", new=value, culprit=limit_range)
    )


DEFAULTS = Plugin("LimitRanger", _fill_in, [POD], [CREATE], [LIMIT_RANGE], fills_in=True, is_configured=True)
LIMITS = Plugin("LimitRanger", _check_limits, [POD, CLAIM], reads=[LIMIT_RANGE], is_configured=True)
