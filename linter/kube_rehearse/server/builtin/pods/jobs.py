"""A Job's spec, which a CronJob holds too."""

from itertools import pairwise

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig, dig_list, holds_unknown
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_NEGATIVE,
    all_of,
    anything,
    at_most_bytes,
    at_most_items,
    each,
    exactly_one,
    holds,
    one_of,
    only_when,
    shape,
    unique,
)
from kube_rehearse.server.builtin.pods import spec as pods
from kube_rehearse.server.builtin.pods.security import each_container
from kube_rehearse.server.builtin.review import Check, Review

_MOST_INDEXES = 100_000
_MOST_WITH_MANY_COMPLETIONS = 10_000
_COUNTS = (
    "parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "backoffLimitPerIndex",
    "maxFailedIndexes", "ttlSecondsAfterFinished",
)  # fmt: skip

_EXIT_CODES = shape(
    {
        "operator": one_of("In", "NotIn"),
        "values": each(
            anything,
            at_most_items(255),
            unique(),
            holds(lambda codes: codes == sorted(codes), "must be in rising order"),
        ),
    },
    holds(
        lambda codes: codes["operator"] != "In" or 0 not in dig_list(codes, "values"), "cannot have 0 with In"
    ),
    required=("operator", "values"),
)
_CONDITION = shape(
    {"type": formats.QUALIFIED_NAME, "status": one_of("True", "False", "Unknown")}, required=("type",)
)
_FAILURE_RULE = shape(
    {
        "action": one_of("FailJob", "FailIndex", "Ignore", "Count"),
        "onExitCodes": _EXIT_CODES,
        "onPodConditions": each(_CONDITION, at_most_items(20)),
    },
    exactly_one("onExitCodes", "onPodConditions"),
    required=("action",),
)
_SUCCESS_RULE = shape(
    {"succeededCount": NOT_NEGATIVE, "succeededIndexes": at_most_bytes(64 * 1024)},
    holds(bool, "must have succeededCount or succeededIndexes"),
)
_is_path = formats.matcher(r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+")
_MANAGER = holds(
    lambda name: formats.is_dns_subdomain(name.partition("/")[0]) and _is_path(name.partition("/")[2]),
    "must be a path under a domain, such as example.com/controller",
)


def _indexes_fit(spec: Json, path: FieldPath, review: Review) -> None:
    if "maxFailedIndexes" in spec and "backoffLimitPerIndex" not in spec:
        review.require((*path, "backoffLimitPerIndex"), "is required with maxFailedIndexes")
    if spec.get("completionMode") != "Indexed":
        return
    if "completions" not in spec:
        review.require((*path, "completions"), "is required when completionMode is Indexed")
        return
    most = _MOST_INDEXES
    if spec["completions"] > _MOST_INDEXES and "backoffLimitPerIndex" in spec:
        most = _MOST_WITH_MANY_COMPLETIONS
        if "maxFailedIndexes" not in spec:
            review.require((*path, "maxFailedIndexes"), f"is required with over {_MOST_INDEXES} completions")
    for key, limit in (("parallelism", most), ("maxFailedIndexes", min(most, spec["completions"]))):
        if key in spec and spec[key] > limit:
            review.refuse((*path, key), f"must be at most {limit} in this Indexed Job")


def _failure_policy_fits(spec: Json, path: FieldPath, review: Review) -> None:
    if "podFailurePolicy" not in spec:
        return
    pod = spec["template"]["spec"]
    if pod["restartPolicy"] == "OnFailure":
        review.refuse((*path, "template", "spec", "restartPolicy"), "must be Never with a podFailurePolicy")
    if spec.get("podReplacementPolicy", "Failed") != "Failed":
        review.refuse((*path, "podReplacementPolicy"), "must be Failed with a podFailurePolicy")
    names = [container["name"] for container, _ in each_container(pod, ())]
    for index, rule in enumerate(spec["podFailurePolicy"].get("rules", ())):
        place = (*path, "podFailurePolicy", "rules", index)
        if rule["action"] == "FailIndex" and "backoffLimitPerIndex" not in spec:
            review.refuse((*place, "action"), "can be FailIndex only with backoffLimitPerIndex")
        if dig(rule, "onExitCodes", "containerName") not in (None, *names) and not holds_unknown(names):
            review.refuse((*place, "onExitCodes", "containerName"), "is not one of the pod's containers")


def _success_policy_fits(spec: Json, path: FieldPath, review: Review) -> None:
    for index, rule in enumerate(dig_list(spec, "successPolicy", "rules") if "completions" in spec else ()):
        place, most = (*path, "successPolicy", "rules", index), spec["completions"]
        if "succeededIndexes" in rule and not isinstance(rule["succeededIndexes"], Unknown):
            most = _count_indexes(rule["succeededIndexes"], most)
            if most is None:
                review.refuse(
                    (*place, "succeededIndexes"), "must be rising indexes below completions, as in 0,2-4"
                )
                continue
        if rule.get("succeededCount", 0) > most:
            review.refuse((*place, "succeededCount"), f"must be at most {most}, the number of indexes")


def _count_indexes(text: str, completions: int) -> int | None:
    spans = [span.split("-") for span in text.split(",")] if text else []
    if not all(len(span) <= 2 and all(map(formats.is_count, span)) for span in spans):
        return None
    bounds = [int(bound) for span in spans for bound in span]
    if any(earlier >= later for earlier, later in pairwise([*bounds, completions])):
        return None
    return sum(int(span[-1]) - int(span[0]) + 1 for span in spans)


def job_spec(*rules: Check, **fields: Check) -> Check:
    """The check of a Job's spec, with the rules and fields that differ between a Job and a CronJob."""
    restart_policy = holds(
        lambda policy: policy in ("OnFailure", "Never"), "must be set to OnFailure or Never in a Job"
    )
    common = {
        **dict.fromkeys(_COUNTS, NOT_NEGATIVE),
        "completionMode": one_of("NonIndexed", "Indexed"),
        "podReplacementPolicy": one_of("TerminatingOrFailed", "Failed"),
        "managedBy": all_of(_MANAGER, at_most_bytes(63)),
        "podFailurePolicy": shape({"rules": each(_FAILURE_RULE, at_most_items(20))}),
        "successPolicy": shape({"rules": each(_SUCCESS_RULE, at_most_items(20))}, required=("rules",)),
        "template": pods.template(pods.pod_spec(restartPolicy=restart_policy)),
    }
    indexed_only = only_when(
        "completionMode", "Indexed", "backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"
    )
    return shape(
        common | fields, indexed_only, _indexes_fit, _failure_policy_fits, _success_policy_fits, *rules
    )
