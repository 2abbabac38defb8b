"""PodDisruptionBudgets."""

from kube_rehearse_schemas.groups import Gated

GATED: Gated = {"PodDisruptionBudgetSpec": {"unhealthyPodEvictionPolicy": (1, 27)}}
