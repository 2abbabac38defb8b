"""Jobs and CronJobs. A Job's own defaults are in code, as a CronJob's template does not get them."""

from kube_rehearse_schemas.groups import NEVER, Defaults, Gated

DEFAULTS: Defaults = {
    "CronJobSpec": {
        "concurrencyPolicy": "Allow",
        "suspend": False,
        "successfulJobsHistoryLimit": 3,
        "failedJobsHistoryLimit": 1,
    },
    "PodFailurePolicyOnPodConditionsPattern": {"status": "True"},
}

GATED: Gated = {"JobSpec": {"scheduling": NEVER}}

GATED_IN_JOBS = {
    "podFailurePolicy": (1, 26),
    "backoffLimitPerIndex": (1, 29),
    "maxFailedIndexes": (1, 29),
    "podReplacementPolicy": (1, 29),
    "successPolicy": (1, 31),
    "managedBy": (1, 32),
}
"""A CronJob keeps these in its template whatever the gates say."""
