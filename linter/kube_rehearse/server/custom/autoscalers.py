"""Converts a HorizontalPodAutoscaler. What v1 has no field for, it keeps as JSON in annotations."""

import json
from typing import Any

from kube_rehearse.model.objects import KubeVersion, annotations_of
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text, with_value, without

AUTOSCALER = ("autoscaling", "HorizontalPodAutoscaler")

_PREFIX = "autoscaling.alpha.kubernetes.io/"
_METRICS, _BEHAVIOR = f"{_PREFIX}metrics", f"{_PREFIX}behavior"
_V1_ANNOTATIONS = (_METRICS, _BEHAVIOR, f"{_PREFIX}conditions", f"{_PREFIX}current-metrics")
_CPU_TARGET, _DEFAULT_CPU_TARGET = "targetCPUUtilizationPercentage", 80
_COMMON_STATUS = ("observedGeneration", "lastScaleTime", "currentReplicas", "desiredReplicas")
_NAME, _SELECTOR = ("metric", "name"), ("metric", "selector")
_VALUE, _AVERAGE = ("target", "value"), ("target", "averageValue")
_UTILIZATION = ("target", "averageUtilization")
_RESOURCE = {"name": ("name",), "targetAverageUtilization": _UTILIZATION, "targetAverageValue": _AVERAGE}
# For each source of a metric: its v1 fields, in the order that the server writes them, and their v2 paths.
_SOURCES: dict[str, dict[str, tuple[str, ...]]] = {
    "object": {
        "target": ("describedObject",),
        "metricName": _NAME,
        "targetValue": _VALUE,
        "selector": _SELECTOR,
        "averageValue": _AVERAGE,
    },
    "pods": {"metricName": _NAME, "targetAverageValue": _AVERAGE, "selector": _SELECTOR},
    "resource": _RESOURCE,
    "containerResource": {**_RESOURCE, "container": ("container",)},
    "external": {
        "metricName": _NAME,
        "metricSelector": _SELECTOR,
        "targetValue": _VALUE,
        "targetAverageValue": _AVERAGE,
    },
}


def convert(stored: Json, version: str, server: KubeVersion) -> Json | None:
    """None for a version that is not modelled. Of the status, only what all versions share is kept."""
    held_in = dig_text(stored, "apiVersion").rpartition("/")[2]
    if not {held_in, version} <= {"v1", "v2", "v2beta2"}:
        return None
    converted = {**stored, "apiVersion": f"autoscaling/{version}"}
    if (held_in == "v1") == (version == "v1"):
        return converted
    spec, kept = dig_map(stored, "spec"), without(annotations_of(stored), *_V1_ANNOTATIONS)
    if version == "v1":
        spec, added = _to_v1(spec, server)
        kept |= added
    else:
        spec = _to_v2(spec, annotations_of(stored))
    metadata = without(dig_map(stored, "metadata"), "annotations") | ({"annotations": kept} if kept else {})
    status = {key: value for key, value in dig_map(stored, "status").items() if key in _COMMON_STATUS}
    return {**converted, "metadata": metadata, "spec": spec, "status": status}


def _to_v1(spec: Json, server: KubeVersion) -> tuple[Json, Json]:
    result, annotations, others = without(spec, "metrics", "behavior"), {}, []
    for metric in dig_maps(spec, "metrics"):
        utilization = dig(metric, "resource", *_UTILIZATION)
        if dig(metric, "resource", "name") == "cpu" and utilization is not None:
            result.setdefault(_CPU_TARGET, utilization)
        else:
            others.append(_metric_to_v1(metric))
    if others:
        annotations[_METRICS] = json.dumps(others, separators=(",", ":"))
    if "behavior" in spec:
        behavior = _behavior_to_v1(dig_map(spec, "behavior"), server)
        annotations[_BEHAVIOR] = json.dumps(behavior, separators=(",", ":"))
    return result, annotations


def _to_v2(spec: Json, annotations: Json) -> Json:
    metrics = [_metric_to_v2(metric) for metric in dig_maps(_parsed(annotations, _METRICS))]
    if _CPU_TARGET in spec or not metrics:
        target = {"type": "Utilization", "averageUtilization": spec.get(_CPU_TARGET, _DEFAULT_CPU_TARGET)}
        metrics.append({"type": "Resource", "resource": {"name": "cpu", "target": target}})
    behavior = _behavior_to_v2(dig_map(_parsed(annotations, _BEHAVIOR)))
    return {**without(spec, _CPU_TARGET), "metrics": metrics, **({"behavior": behavior} if behavior else {})}


def _metric_to_v1(metric: Json) -> Json:
    result = {"type": metric.get("type")}
    for source in _SOURCES.keys() & metric.keys():
        fields = {name: dig(metric, source, *path) for name, path in _SOURCES[source].items()}
        if source == "object":
            fields["targetValue"] = fields["targetValue"] or "0"
        result[source] = {name: value for name, value in fields.items() if value is not None}
    return result


def _metric_to_v2(metric: Json) -> Json:
    result = {"type": metric.get("type")}
    for source in _SOURCES.keys() & metric.keys():
        fields: Json = {}
        for name, path in _SOURCES[source].items():
            if (value := dig(metric, source, name)) is not None:
                fields = with_value(fields, path, value)
        result[source] = with_value(
            fields, ("target", "type"), _target_type(source, dig_map(fields, "target"))
        )
    return result


def _target_type(source: str, target: Json) -> str:
    if "averageUtilization" in target:
        return "Utilization"
    is_total = "averageValue" not in target if source == "object" else "value" in target
    return "Value" if is_total else "AverageValue"


def _behavior_to_v1(behavior: Json, server: KubeVersion) -> Json:
    """The annotation has Go's field names, in Go's order, with nulls for what is not set."""

    def named(value: Json, *keys: str) -> Json:
        return {key[0].upper() + key[1:]: value.get(key) for key in keys}

    result = named({}, "scaleUp", "scaleDown")
    for direction, rules in named(behavior, "scaleUp", "scaleDown").items():
        if isinstance(rules, dict):
            policies = [named(one, "type", "value", "periodSeconds") for one in dig_maps(rules, "policies")]
            result[direction] = named(rules, "stabilizationWindowSeconds", "selectPolicy")
            result[direction] |= {"Policies": policies} | (
                named(rules, "tolerance") if server >= (1, 33) else {}
            )
    return result


def _behavior_to_v2(value: Any) -> Any:
    if isinstance(value, list):
        return [_behavior_to_v2(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key[:1].lower() + key[1:]: _behavior_to_v2(item) for key, item in value.items() if item is not None
    }


def _parsed(annotations: Json, key: str) -> Any:
    try:
        return json.loads(dig_text(annotations, key))
    except (ValueError, RecursionError):
        return None
