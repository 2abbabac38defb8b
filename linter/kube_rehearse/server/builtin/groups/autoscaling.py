"""HorizontalPodAutoscalers."""

from kube_rehearse.model.objects import KubeVersion, annotations_of, group_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, with_value
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_EMPTY,
    POSITIVE,
    all_of,
    anything,
    at_least,
    between,
    each,
    exactly_one,
    holds,
    needs,
    one_of,
    only_when,
    shape,
    since,
)
from kube_rehearse.server.builtin.pods.resources import RESOURCE_NAME
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.builtin.services.network import has_usual_flags
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.groups.autoscaling import AMOUNTS_IN_V1, CPU_TARGET, SCALING_RULES, TARGET_TYPES

_OTHER_METRICS = "autoscaling.alpha.kubernetes.io/metrics"


def _default_behavior(behavior: Json, _version: KubeVersion) -> None:
    for direction, rules in SCALING_RULES.items():
        behavior[direction] = {**rules, **behavior.get(direction, {})}


def _default_cpu_target(scaler: Json, _version: KubeVersion) -> None:
    if _OTHER_METRICS not in annotations_of(scaler):
        scaler["spec"] = {"targetCPUUtilizationPercentage": CPU_TARGET, **scaler["spec"]}


def _store(new: Json, old: Json | None, context: Context) -> Json:
    """Before 1.27 an autoscaler is stored as v1, which has one CPU target, after all other metrics."""
    if context.version >= (1, 27) or "metrics" not in new["spec"]:
        return new
    review = Review(new, old, context)
    each(_METRIC_SPEC)(new["spec"]["metrics"], (), review)
    if review.refusals:
        return new
    metrics = [_as_in_v1(metric) for metric in new["spec"]["metrics"]]
    cpu = [
        metric
        for metric in metrics
        if dig(metric, "resource", "name") == "cpu"
        and dig(metric, "resource", "target", "averageUtilization")
    ]
    return with_value(new, ("spec", "metrics"), [metric for metric in metrics if metric not in cpu] + cpu[:1])


def _as_in_v1(metric: Json) -> Json:
    """v1 has no type of target, which follows from the amounts that the source can have."""
    source = _TYPES[metric["type"]]
    target = dig_map(metric, source, "target")
    amounts = {key: target[key] for key in AMOUNTS_IN_V1[source] if key in target}
    return with_value(metric, (source, "target"), {"type": TARGET_TYPES[next(iter(amounts))], **amounts})


def _replicas_ascend(spec: Json, path: FieldPath, review: Review) -> None:
    if 0 < spec["maxReplicas"] < spec["minReplicas"]:
        review.refuse((*path, "maxReplicas"), "must not be less than minReplicas")


def _may_scale_to_zero(spec: Json, path: FieldPath, review: Review) -> None:
    if spec["minReplicas"] != 0 or _OTHER_METRICS in annotations_of(review.new):
        return
    place = (*path, "minReplicas")
    if not any(metric["type"] in ("Object", "External") for metric in dig_maps(spec, "metrics")):
        review.refuse(place, "must be at least 1 without an Object or External metric")
    elif review.version < (1, 37):
        only_if = "" if has_usual_flags(review.context.state) else "the HPAScaleToZero feature gate is off"
        review.refuse(place, "must be at least 1", only_if=only_if)


def _names_its_group(target: Json, path: FieldPath, review: Review) -> None:
    if target["kind"] != "ReplicationController" and not group_of(target.get("apiVersion", "")):
        only_if = "" if review.context.state.version else "the server is 1.34 or later"
        review.refuse((*path, "apiVersion"), "must name an API group, as in apps/v1", only_if=only_if)


_REFERENCE = shape(
    {
        "kind": formats.PATH_SEGMENT,
        "name": formats.PATH_SEGMENT,
        "apiVersion": since((1, 34), holds(lambda text: text.count("/") < 2, "must have at most one '/'")),
    },
    required=("kind", "name"),
)
_METRIC = shape({"name": formats.PATH_SEGMENT}, required=("name",))
_TARGET = shape(
    {
        "type": one_of(*TARGET_TYPES.values()),
        "value": formats.POSITIVE_QUANTITY,
        "averageValue": formats.POSITIVE_QUANTITY,
        "averageUtilization": POSITIVE,
    },
    required=("type",),
)


def _source(target: Check, **fields: Check) -> Check:
    return shape({**fields, "target": all_of(_TARGET, target)}, required=fields)


_SHARE_OR_AMOUNT = exactly_one("averageUtilization", "averageValue")
_SOURCES = {
    "resource": _source(_SHARE_OR_AMOUNT, name=anything),
    "containerResource": _source(_SHARE_OR_AMOUNT, name=RESOURCE_NAME, container=formats.DNS_LABEL),
    "pods": _source(needs("averageValue"), metric=_METRIC),
    "object": _source(
        holds(
            lambda target: "value" in target or "averageValue" in target, "must have value or averageValue"
        ),
        metric=_METRIC,
        describedObject=_REFERENCE,
    ),
    "external": _source(exactly_one("value", "averageValue"), metric=_METRIC),
}
_TYPES = {key[0].upper() + key[1:]: key for key in _SOURCES}
_METRIC_SPEC = shape(
    {"type": one_of(*_TYPES), **_SOURCES},
    *(only_when("type", kind, key, required=True) for kind, key in _TYPES.items()),
    required=("type",),
)
_POLICY = {"type": one_of("Pods", "Percent"), "value": POSITIVE, "periodSeconds": between(1, 1800)}
_RULES = shape(
    {
        "stabilizationWindowSeconds": between(0, 3600),
        "selectPolicy": one_of("Max", "Min", "Disabled"),
        "policies": each(shape(_POLICY, required=_POLICY), NOT_EMPTY),
        "tolerance": formats.NOT_NEGATIVE_QUANTITY,
    }
)
_SPEC = shape(
    {
        "scaleTargetRef": all_of(_REFERENCE, since((1, 34), _names_its_group)),
        "minReplicas": at_least(0),
        "maxReplicas": POSITIVE,
        "targetCPUUtilizationPercentage": POSITIVE,
        "metrics": each(_METRIC_SPEC),
        "behavior": shape(dict.fromkeys(SCALING_RULES, _RULES)),
    },
    _replicas_ascend,
    _may_scale_to_zero,
    required=("maxReplicas",),
)

DEFAULTERS = {
    "HorizontalPodAutoscalerBehavior": _default_behavior,
    "v1.HorizontalPodAutoscaler": _default_cpu_target,
}
KINDS = {"HorizontalPodAutoscaler": Kind(check=shape({"spec": _SPEC}), prepare=_store)}
