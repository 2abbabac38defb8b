"""PriorityClasses."""

from kube_rehearse_schemas.groups import Defaults

SYSTEM_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}
HIGHEST_USER_PRIORITY = 1_000_000_000

DEFAULTS: Defaults = {"PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"}}
