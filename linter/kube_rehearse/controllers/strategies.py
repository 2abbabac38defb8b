"""How many old and new pods a workload's controller must have at once, given its update strategy."""

from math import ceil, floor
from typing import NamedTuple

from kube_rehearse.model.display import count
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_map
from kube_rehearse.model.workloads import (
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    POD,
    ROLLING_KINDS,
    pod_count,
    template_of,
)


class Moment(NamedTuple):
    """The fewest pods that exist together at some point of a rollout."""

    old: int
    new: int

    def __str__(self) -> str:
        return f"{self.old} old and {count(self.new, 'new pod')}"


class Rollout(NamedTuple):
    id: ObjectId
    before: Json | None
    after: Json
    running: int | None
    """The old pods. None while an earlier rollout is unfinished, as they are then of several templates."""
    wanted: int
    moments: list[Moment]
    """Empty if no pod needs creating. In order, so that the last is the finished rollout."""
    unavailable: int = 0
    """How many pods its strategy lets be unavailable."""

    @property
    def lasts(self) -> bool:
        """A Job's pods give back what they hold."""
        return self.id.group_kind not in (JOB, CRON_JOB)


def rollout_of(
    key: ObjectId, before: Json | None, after: Json, *, restarts: bool, nodes: int | None
) -> Rollout:
    """`nodes` is how many a DaemonSet selects, if that is known. Else it is taken to select one."""
    kind = key.group_kind
    if kind in (POD, JOB, CRON_JOB):
        starts = _runs(after) and (not _runs(before) or _new_job_template(before, after))
        return Rollout(key, before, after, 0, int(starts), [Moment(0, 1)] if starts else [])
    running, wanted = _running(key, before), _known(pod_count(key, after) if nodes is None else nodes)
    old, unavailable = running or 0, _max_unavailable(key, after, wanted)
    if before is None:
        grows = wanted > 0 and not _paused(after)
    else:
        grows = kind != DAEMON_SET and wanted > _known(pod_count(key, before), wanted)
    moments = []
    if (restarts or _resumes(before, after)) and before and not keeps_old_pods(after):
        kept = min(old, wanted, _known(dig(after, "spec", "updateStrategy", "rollingUpdate", "partition"), 0))
        moments = _rolling(old, wanted - kept, wanted - unavailable, kept)
    elif grows:
        is_same = template_of(before) == template_of(after)
        moments = [Moment(0, wanted) if is_same or wanted <= old else Moment(old, wanted - old)]
    return Rollout(key, before, after, running, wanted, moments, unavailable)


def strategy_path(key: ObjectId) -> FieldPath:
    return "spec", "strategy" if key.group_kind == DEPLOYMENT else "updateStrategy"


def surge_remedy(rollout: Rollout) -> str:
    if rollout.unavailable:
        return "let more old pods leave first, with a higher maxUnavailable"
    cost = "which takes it down during each rollout" if rollout.wanted == 1 else "which runs one pod short"
    return f"set maxSurge: 0 and maxUnavailable: 1, so that an old pod leaves first, {cost}"


def _rolling(old: int, new: int, available: int, kept: int) -> list[Moment]:
    """Each new pod is created while so many stay available. Between these points the counts change evenly."""
    turning_points = {0, available - old, available - kept - 1, available - kept, new - 1}
    ready = sorted(number for number in turning_points if 0 <= number < new)
    moments = [Moment(max(kept, min(old, available - number)), number + 1) for number in ready]
    return [*moments, Moment(kept, new)] if moments else []


def _max_unavailable(key: ObjectId, workload: Json, wanted: int) -> int:
    strategy = dig_map(workload, *strategy_path(key))
    if strategy.get("type") == "Recreate":
        return wanted
    surge = _scaled(dig(strategy, "rollingUpdate", "maxSurge"), wanted, up=True)
    stated = dig(strategy, "rollingUpdate", "maxUnavailable")
    unavailable = _scaled(stated, wanted, up=key.group_kind == DAEMON_SET)
    return min(wanted, unavailable if surge or unavailable else 1)


def _scaled(amount: object, total: int, *, up: bool) -> int:
    """A number or a percentage. What is not known lets every pod go, which stalls nothing."""
    if amount is None or isinstance(amount, int):
        return amount or 0
    percent = str(amount).removesuffix("%")
    return (ceil if up else floor)(int(percent) * total / 100) if percent.isdecimal() else total


def _running(key: ObjectId, workload: Json | None) -> int | None:
    status = dig_map(workload, "status")
    if "observedGeneration" not in status:
        return _known(pod_count(key, workload), 0)
    is_daemon = key.group_kind == DAEMON_SET
    pods = status.get("currentNumberScheduled" if is_daemon else "replicas", 0)
    updated = status.get("updatedNumberScheduled" if is_daemon else "updatedReplicas", 0)
    return _known(pods, 0) if pods == updated or key.group_kind not in ROLLING_KINDS else None


def _known(number: object, otherwise: int = 1) -> int:
    return number if isinstance(number, int) else otherwise


def _paused(workload: Json | None) -> bool:
    return dig(workload, "spec", "paused") is True


def _resumes(before: Json | None, after: Json) -> bool:
    """Whether a Deployment is unpaused with a template that its pods do not have yet."""
    status = dig_map(before, "status")
    return _paused(before) and not _paused(after) and status.get("updatedReplicas") != status.get("replicas")


def keeps_old_pods(workload: Json) -> bool:
    return _paused(workload) or dig(workload, "spec", "updateStrategy", "type") == "OnDelete"


def _runs(body: Json | None) -> bool:
    spec = dig_map(body, "spec")
    return (
        body is not None
        and not spec.get("suspend")
        and 0 not in (spec.get("parallelism"), spec.get("completions"))
    )


def _new_job_template(before: Json | None, after: Json) -> bool:
    return bool(dig(before, "spec", "jobTemplate") != dig(after, "spec", "jobTemplate"))
