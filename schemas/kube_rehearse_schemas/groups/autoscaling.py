"""HorizontalPodAutoscalers."""

from kube_rehearse_schemas.groups import Defaults, Gated

CPU_TARGET = 80
_TARGET = {"type": "Utilization", "averageUtilization": CPU_TARGET}
_ALL_PODS = {"type": "Percent", "value": 100, "periodSeconds": 15}

SCALING_RULES: Defaults = {
    "scaleUp": {
        "stabilizationWindowSeconds": 0,
        "selectPolicy": "Max",
        "policies": [{"type": "Pods", "value": 4, "periodSeconds": 15}, _ALL_PODS],
    },
    "scaleDown": {"selectPolicy": "Max", "policies": [_ALL_PODS]},
}
"""What fills the gaps in `behavior`, once it is set."""

TARGET_TYPES = {"averageUtilization": "Utilization", "value": "Value", "averageValue": "AverageValue"}
AMOUNTS_IN_V1 = {
    "resource": ("averageUtilization", "averageValue"),
    "containerResource": ("averageUtilization", "averageValue"),
    "pods": ("averageValue",),
    "object": ("averageValue", "value"),
    "external": ("value", "averageValue"),
}
"""By source of a metric. The first that is set gives the type of its target."""

DEFAULTS: Defaults = {
    "HorizontalPodAutoscalerSpec": {
        "minReplicas": 1,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": _TARGET}}],
    },
}
GATED: Gated = {"HPAScalingRules": {"tolerance": (1, 35)}, "MetricSpec": {"containerResource": (1, 27)}}
KEPT_EMPTY = {"HPAScalingRules": ("policies",)}
