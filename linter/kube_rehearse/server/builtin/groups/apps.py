"""Deployment, StatefulSet, DaemonSet, ReplicaSet and ControllerRevision."""

from typing import Any

from kube_rehearse.model.objects import KubeVersion, annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig, holds_unknown, with_value
from kube_rehearse.model.workloads import template_of
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_EMPTY,
    NOT_NEGATIVE,
    all_of,
    anything,
    each,
    holds,
    on_create,
    one_of,
    only_when,
    remembered,
    shape,
    since,
    unique,
    when,
)
from kube_rehearse.server.builtin.pods import spec as pods
from kube_rehearse.server.builtin.pods.claims import CLAIM_SPEC
from kube_rehearse.server.builtin.pods.gates import strip_disabled
from kube_rehearse.server.builtin.pods.volumes import VOLUME
from kube_rehearse.server.builtin.registry import Defaulter, Kind, in_turn
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.builtin.updates import differences, differs, immutable
from kube_rehearse.server.context import Context

_TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
_SHARE = all_of(formats.COUNT_OR_PERCENTAGE, formats.AT_MOST_100_PERCENT)
_TEMPLATE = pods.template(pods.pod_spec(**pods.ALWAYS_RUNNING))
_FIXED_SELECTOR = immutable("spec.selector")
_STRIP_DISABLED = strip_disabled("spec", "template", "spec")


def _workload(fields: dict[str, Check], *rules: Check) -> Check:
    common = {
        "replicas": NOT_NEGATIVE,
        "minReadySeconds": NOT_NEGATIVE,
        "revisionHistoryLimit": NOT_NEGATIVE,
        "selector": all_of(NOT_EMPTY, formats.WORKLOAD_SELECTOR),
        "template": _TEMPLATE,
    }
    return shape({"spec": shape(common | fields, pods.selects_own_pods, *rules, required=("selector",))})


def _is_zero(share: Any) -> bool:
    return share == 0 or (isinstance(share, str) and formats.is_percentage(share) and not int(share[:-1]))


def _rolling_defaults(**defaults: Any) -> Defaulter:
    def default(strategy: Json, _version: KubeVersion) -> None:
        if strategy["type"] == "RollingUpdate":
            strategy["rollingUpdate"] = defaults | strategy.get("rollingUpdate", {})
        elif "rollingUpdate" in strategy:
            strategy["rollingUpdate"] = dict.fromkeys(defaults, 0) | strategy["rollingUpdate"]

    return default


def _makes_progress(rolling: Json, path: FieldPath, review: Review) -> None:
    if _is_zero(rolling["maxUnavailable"]) and _is_zero(rolling["maxSurge"]):
        review.refuse((*path, "maxUnavailable"), "cannot be 0 when maxSurge is 0")


# Deployment


def _deadline_allows_readiness(spec: Json, path: FieldPath, review: Review) -> None:
    if spec["progressDeadlineSeconds"] <= max(spec.get("minReadySeconds", 0), 0):
        review.refuse((*path, "progressDeadlineSeconds"), "must be more than minReadySeconds")


_DEPLOYMENT_STRATEGY = when(
    lambda strategy: strategy["type"] == "RollingUpdate",
    shape(
        {
            "rollingUpdate": shape(
                {"maxUnavailable": _SHARE, "maxSurge": formats.COUNT_OR_PERCENTAGE}, _makes_progress
            )
        }
    ),
    shape({"type": one_of("RollingUpdate", "Recreate")}, only_when("type", "RollingUpdate", "rollingUpdate")),
)


# DaemonSet


def _surges_or_stops(rolling: Json, path: FieldPath, review: Review) -> None:
    shares = (rolling["maxUnavailable"], rolling["maxSurge"])
    if not any(_is_zero(share) or isinstance(share, Unknown) for share in shares):
        review.refuse((*path, "maxUnavailable"), "must be 0 when maxSurge is not")


_DAEMON_STRATEGY = when(
    lambda strategy: strategy["type"] == "RollingUpdate",
    shape(
        {
            "rollingUpdate": shape(
                {"maxUnavailable": _SHARE, "maxSurge": _SHARE}, _makes_progress, _surges_or_stops
            )
        }
    ),
    shape({"type": one_of("RollingUpdate", "OnDelete")}),
)


_DAEMON_SET = all_of(
    _workload(
        {
            "updateStrategy": remembered(_DAEMON_STRATEGY),
            "selector": all_of(NOT_EMPTY, formats.LABEL_SELECTOR),
        },
        pods.disks_can_be_shared,
    ),
    shape(
        {
            "metadata": shape(
                {"annotations": shape({_TEMPLATE_GENERATION: holds(formats.is_count, "must be a number")})}
            )
        }
    ),
)


def _count_template_generation(new: Json, old: Json | None, _context: Context) -> Json:
    count = annotations_of(old or new).get(_TEMPLATE_GENERATION)
    if old is None:
        count = count or "1"
    elif count is None:
        return new
    elif differs(template_of(old), template_of(new)) and formats.is_count(count):
        count = str(int(count) + 1)
    return with_value(new, ("metadata", "annotations", _TEMPLATE_GENERATION), count)


# StatefulSet


def _default_stateful_strategy(strategy: Json, _version: KubeVersion) -> None:
    if "type" not in strategy:
        strategy["type"] = "RollingUpdate"
        strategy.setdefault("rollingUpdate", {})
    if strategy["type"] == "RollingUpdate" and "rollingUpdate" in strategy:
        strategy["rollingUpdate"] = {"partition": 0, **strategy["rollingUpdate"]}


def _default_claim_templates(spec: Json, _version: KubeVersion) -> None:
    if "volumeClaimTemplates" in spec:
        spec["volumeClaimTemplates"] = [
            {
                **claim,
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "status": {"phase": "Pending", **claim["status"]},
            }
            for claim in spec["volumeClaimTemplates"]
        ]


def _default_max_unavailable(new: Json, old: Json | None, _context: Context) -> Json:
    """Whether this default is on varies between patch releases, so the stored object decides."""
    path = ("spec", "updateStrategy", "rollingUpdate")
    rolling = dig(new, *path)
    if rolling is None or dig(old, *path, "maxUnavailable") is None:
        return new
    return with_value(new, path, {"maxUnavailable": 1, **rolling})


def _check_unshadowed_volumes(volumes: list[Json], path: FieldPath, review: Review) -> None:
    """A claim template takes the place of a volume of the same name."""
    templates = review.new["spec"].get("volumeClaimTemplates", [])
    claims = [dig(claim, "metadata", "name") for claim in templates]

    def is_shadowed(volume: Json) -> bool:
        return volume["name"] in claims or (bool(claims) and holds_unknown([volume["name"], templates]))

    each(when(is_shadowed, anything, VOLUME), unique("name"))(volumes, path, review)


def _fixed_claim_templates(new: Json, old: Json, review: Review) -> None:
    path = ("spec", "volumeClaimTemplates")
    for change in differences(dig(old, *path), dig(new, *path), path):
        review.refuse_change(change.path)


_CLAIM_TEMPLATE = shape(
    {"metadata": shape({"name": formats.DNS_LABEL}, required=("name",)), "spec": CLAIM_SPEC}
)
_RETENTION = one_of("Retain", "Delete")
_STATEFUL_SET = _workload(
    {
        # The controller overwrites hostname and subdomain.
        "template": since(
            (1, 34),
            pods.template(
                pods.pod_spec(
                    **pods.ALWAYS_RUNNING,
                    hostname=anything,
                    subdomain=anything,
                    volumes=_check_unshadowed_volumes,
                )
            ),
            pods.template(shape(pods.ALWAYS_RUNNING)),
        ),
        "volumeClaimTemplates": on_create(since((1, 34), each(_CLAIM_TEMPLATE))),
        "serviceName": on_create(since((1, 33), when(bool, formats.DNS_LABEL))),
        "revisionHistoryLimit": anything,
        "podManagementPolicy": one_of("OrderedReady", "Parallel"),
        "persistentVolumeClaimRetentionPolicy": shape({"whenDeleted": _RETENTION, "whenScaled": _RETENTION}),
        "ordinals": shape({"start": NOT_NEGATIVE}),
        "updateStrategy": shape(
            {
                "type": one_of("RollingUpdate", "OnDelete"),
                "rollingUpdate": shape(
                    {
                        "partition": NOT_NEGATIVE,
                        "maxUnavailable": all_of(
                            _SHARE, holds(lambda share: not _is_zero(share), "cannot be 0")
                        ),
                    }
                ),
            },
            only_when("type", "RollingUpdate", "rollingUpdate"),
        ),
    }
)

KINDS = {
    "Deployment": Kind(
        _workload(
            {"strategy": remembered(_DEPLOYMENT_STRATEGY)},
            _deadline_allows_readiness,
            pods.disks_can_be_shared,
        ),
        [_FIXED_SELECTOR],
        prepare=_STRIP_DISABLED,
    ),
    "ReplicaSet": Kind(_workload({}, pods.disks_can_be_shared), [_FIXED_SELECTOR], prepare=_STRIP_DISABLED),
    "DaemonSet": Kind(
        _DAEMON_SET,
        [_FIXED_SELECTOR],
        prepare=in_turn(_STRIP_DISABLED, _count_template_generation),
    ),
    "StatefulSet": Kind(
        _STATEFUL_SET,
        [
            immutable("spec.selector", "spec.serviceName", "spec.podManagementPolicy"),
            immutable("spec.revisionHistoryLimit", before=(1, 33)),
            _fixed_claim_templates,
        ],
        name=since((1, 27), formats.DNS_LABEL, formats.DNS_SUBDOMAIN),
        prepare=in_turn(_STRIP_DISABLED, _default_max_unavailable),
    ),
    "ControllerRevision": Kind(shape({"revision": NOT_NEGATIVE}, required=("data",)), [immutable("data")]),
}

DEFAULTERS: dict[str, Defaulter] = {
    "DeploymentStrategy": _rolling_defaults(maxUnavailable="25%", maxSurge="25%"),
    "DaemonSetUpdateStrategy": _rolling_defaults(maxUnavailable=1, maxSurge=0),
    "StatefulSetUpdateStrategy": _default_stateful_strategy,
    "StatefulSetSpec": _default_claim_templates,
}
