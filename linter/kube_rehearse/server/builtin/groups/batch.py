"""Job and CronJob."""

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.values import (
    Json,
    Unknown,
    dig,
    dig_map,
    dig_maps,
    dig_text,
    holds_unknown,
    with_value,
    without,
)
from kube_rehearse.model.workloads import TEMPLATE, pod_labels_of, template_of
from kube_rehearse.server.builtin import formats, schedules
from kube_rehearse.server.builtin.checks import (
    NOT_NEGATIVE,
    all_of,
    at_most_bytes,
    forbidden,
    holds,
    needs,
    on_create,
    one_of,
    shape,
    when,
)
from kube_rehearse.server.builtin.pods import spec as pods
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS, with_template_labels
from kube_rehearse.server.builtin.pods.gates import strip_disabled
from kube_rehearse.server.builtin.pods.jobs import job_spec
from kube_rehearse.server.builtin.pods.updates import without_placement
from kube_rehearse.server.builtin.registry import Defaulter, Kind, in_turn
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import changed, differences
from kube_rehearse.server.context import Context
from kube_rehearse.server.unknowns import known
from kube_rehearse_schemas.groups.batch import GATED_IN_JOBS

GENERATED_UID = "00000000-0000-0000-0000-000000000000"
"""Stands for the uid that the server gives to a new Job."""
_STILL_EXISTS = "the Job still exists"
_POD_LABELS = (*TEMPLATE, "metadata", "labels")
_FIXED = (
    "selector",
    "completionMode",
    "podFailurePolicy",
    "backoffLimitPerIndex",
    "managedBy",
    "successPolicy",
)


def _default_job(job: Json, version: KubeVersion) -> None:
    spec = job["spec"]
    defaults: Json = {"parallelism": 1, "completionMode": "NonIndexed", "suspend": False}
    defaults["backoffLimit"] = 2**31 - 1 if "backoffLimitPerIndex" in spec else 6
    if "parallelism" not in spec:
        defaults["completions"] = 1
    if version >= (1, 29):
        defaults["manualSelector"] = False
        defaults["podReplacementPolicy"] = "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed"
    job["spec"] = defaults | spec
    job["metadata"] = with_template_labels(job)


def _drop_gated(job: Json, old: Json | None, context: Context) -> Json:
    off = [
        key
        for key, first in GATED_IN_JOBS.items()
        if context.version < first and dig(old, "spec", key) is None
    ]
    return {**job, "spec": without(job["spec"], *off)}


def _generated_labels(job: Json, version: KubeVersion) -> Json:
    name = job["metadata"].get("name") or Unknown(job["metadata"].get("generateName", ""))
    prefixes = ("", "batch.kubernetes.io/") if version >= (1, 27) else ("",)
    return {
        prefix + key: value
        for prefix in prefixes
        for key, value in (("job-name", name), ("controller-uid", GENERATED_UID))
    }


def _generate_selector(job: Json, old: Json | None, context: Context) -> Json:
    if old is not None or job["spec"].get("manualSelector"):
        return job
    if isinstance(job["spec"]["template"], Unknown):
        return with_value(job, ("spec", "selector"), Unknown(GENERATED_UID))
    generated = _generated_labels(job, context.version)
    labels = generated | pod_labels_of(job)
    if job["metadata"].get("labels", {}) is pod_labels_of(job) or "labels" not in job["metadata"]:
        job = with_value(job, ("metadata", "labels"), labels)
    matched = {list(generated)[-1]: GENERATED_UID} | dig_map(job, "spec", "selector", "matchLabels")
    return with_value(with_value(job, _POD_LABELS, labels), ("spec", "selector", "matchLabels"), matched)


def _selector_is_generated(job: Json, _path: FieldPath, review: Review) -> None:
    """Once a Job exists, the stored one shows which labels the server made for it."""
    if job["spec"].get("manualSelector") or "selector" not in job["spec"]:
        return
    generated, selector = _generated_labels(job, review.version), known(job, "spec", "selector")
    if review.old is not None:
        generated = {key: value for key, value in pod_labels_of(review.old).items() if key in generated}
    only_if = review.from_base(_STILL_EXISTS) if review.old else ""
    for key, value in generated.items():
        if pod_labels_of(job).get(key) != value and not isinstance(value, Unknown):
            review.refuse(
                (*_POD_LABELS, key), "is set by the server, and must be left to it", only_if=only_if
            )
    if not (generated and selects(selector, generated)) and not holds_unknown(selector):
        message = "is made by the server; leave it out, or set manualSelector"
        review.refuse(("spec", "selector"), message, only_if=only_if)


def _name_fits_pods(job: Json, _path: FieldPath, review: Review) -> None:
    name, spec = job["metadata"].get("name"), job["spec"]
    last_index = spec.get("completions", 0) - 1 if spec["completionMode"] == "Indexed" else -1
    if name and last_index >= 0 and not formats.is_dns_label(f"{name}-{last_index}"):
        review.refuse(
            ("metadata", "name"), "must make a host name of at most 63 characters with a pod's index"
        )


def _check_job_update(new: Json, old: Json, review: Review) -> None:
    only_if = review.from_base(_STILL_EXISTS)
    for key in _FIXED:
        if changed(("spec", key), review):
            review.refuse_change(("spec", key), only_if=only_if)
    spec = new["spec"]
    if changed(("spec", "completions"), review):
        if review.version < (1, 27) or spec["completionMode"] != "Indexed":
            review.refuse_change(("spec", "completions"), only_if=only_if)
        elif spec.get("completions") != spec["parallelism"]:
            review.refuse_change(
                ("spec", "completions"), "can change only along with an equal parallelism", only_if=only_if
            )
    was, now = template_of(old), template_of(new)
    if _is_held(old, review.version):
        was, now = _fixed_while_held(was, review.version), _fixed_while_held(now, review.version)
    for change in differences(was, now, TEMPLATE):
        review.refuse_change(change.path, "cannot be changed in a Job", only_if=only_if)


def _is_held(job: Json, version: KubeVersion) -> bool:
    """Whether a Job is suspended and has no pods, which lets a part of its template change."""
    if dig(job, "spec", "suspend") is not True:
        return False
    conditions = {one.get("type"): one.get("status") for one in dig_maps(job, "status", "conditions")}
    has_stopped = (
        version >= (1, 36) and conditions.get("Suspended") == "True" and not dig(job, "status", "active")
    )
    return has_stopped or not dig(job, "status", "startTime")


def _fixed_while_held(template: Json, version: KubeVersion) -> Json:
    spec = without(without_placement(template["spec"]), "tolerations", "schedulingGates")
    if version >= (1, 36):
        spec |= {
            key: [without(one, "resources") for one in spec[key]] for key in CONTAINER_LISTS if key in spec
        }
    return {"metadata": without(dig_map(template, "metadata"), "labels", "annotations"), "spec": spec}


def _zone_is_apart(spec: Json, path: FieldPath, review: Review) -> None:
    if "TZ" in spec["schedule"]:
        is_new = "TZ" not in dig_text(review.old, "spec", "schedule")
        if "timeZone" in spec or (is_new and review.version >= (1, 29)):
            review.refuse((*path, "schedule"), "cannot hold TZ or CRON_TZ; use timeZone")


_JOB_TEMPLATE = job_spec(
    selector=forbidden("is made by the server for each Job; leave it out"),
    manualSelector=holds(lambda manual: not manual, "cannot be true in a CronJob"),
)
_CRON_JOB_SPEC = shape(
    {
        "schedule": schedules.check_schedule,
        "timeZone": holds(schedules.is_time_zone, "must be the name of a time zone, such as Europe/Paris"),
        "concurrencyPolicy": one_of("Allow", "Forbid", "Replace"),
        "startingDeadlineSeconds": NOT_NEGATIVE,
        "successfulJobsHistoryLimit": NOT_NEGATIVE,
        "failedJobsHistoryLimit": NOT_NEGATIVE,
        "jobTemplate": shape({"spec": _JOB_TEMPLATE}),
    },
    _zone_is_apart,
    required=("schedule",),
)
_JOB_SPEC = job_spec(
    pods.selects_own_pods,
    when(lambda spec: not isinstance(spec.get("manualSelector"), Unknown), needs("selector")),
    selector=formats.LABEL_SELECTOR,
)

KINDS = {
    "Job": Kind(
        shape({"spec": _JOB_SPEC}, _selector_is_generated, on_create(_name_fits_pods)),
        [_check_job_update],
        prepare=in_turn(_drop_gated, strip_disabled(*TEMPLATE, "spec"), _generate_selector),
    ),
    # The controller adds 11 characters to make the name of a Job.
    "CronJob": Kind(
        shape({"spec": _CRON_JOB_SPEC}),
        name=all_of(formats.DNS_SUBDOMAIN, on_create(at_most_bytes(52))),
        prepare=strip_disabled("spec", "jobTemplate", *TEMPLATE, "spec"),
    ),
}

DEFAULTERS: dict[str, Defaulter] = {"Job": _default_job}
