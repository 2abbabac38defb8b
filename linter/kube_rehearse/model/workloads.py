"""The kinds that run pods."""

from collections.abc import Iterable

from kube_rehearse.model.objects import SERVICE_ACCOUNT, GroupKind, ObjectId
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text, with_value

DEPLOYMENT = ("apps", "Deployment")
STATEFUL_SET = ("apps", "StatefulSet")
DAEMON_SET = ("apps", "DaemonSet")
REPLICA_SET = ("apps", "ReplicaSet")
JOB = ("batch", "Job")
CRON_JOB = ("batch", "CronJob")
POD = ("", "Pod")

ROLLING_KINDS: tuple[GroupKind, ...] = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
"""Those that replace their pods when the template changes."""

TEMPLATE = ("spec", "template")

TEMPLATE_PATHS: dict[GroupKind, tuple[str, ...]] = {
    **dict.fromkeys((*ROLLING_KINDS, REPLICA_SET, ("", "ReplicationController"), JOB), TEMPLATE),
    CRON_JOB: ("spec", "jobTemplate", *TEMPLATE),
    POD: (),
}
"""Where each kind that leads to pods has their metadata and spec."""


def workloads_in(
    state: ClusterState, namespace: str | None, kinds: Iterable[GroupKind] = ROLLING_KINDS
) -> dict[ObjectId, Json]:
    return {key: body for kind in kinds for key, body in state.in_namespace(kind, namespace).items()}


def template_of(workload: Json | None) -> Json:
    return dig_map(workload, "spec", "template")


def pod_labels_of(workload: Json | None) -> Json:
    return dig_map(workload, "spec", "template", "metadata", "labels")


def account_of(object_id: ObjectId, workload: Json | None) -> ObjectId:
    """The ServiceAccount that its pods run as."""
    name = dig_text(workload, *TEMPLATE_PATHS[object_id.group_kind], "spec", "serviceAccountName")
    return ObjectId(*SERVICE_ACCOUNT, object_id.namespace, name or "default")


def containers_of(pod_spec: Json) -> list[Json]:
    main = dig_maps(pod_spec, "containers")
    return dig_maps(pod_spec, "initContainers") + main if "initContainers" in pod_spec else main


def pod_count(object_id: ObjectId, workload: Json | None) -> int | None:
    """How many pods it should run; None if the state does not say."""
    count = dig(workload, "spec", "replicas")
    if object_id.group_kind == DAEMON_SET:
        # The server stores a zero until the controller has counted.
        status = dig_map(workload, "status")
        count = status.get("desiredNumberScheduled") or (0 if "observedGeneration" in status else None)
    return count if isinstance(count, int) else None


def has_ready_pods(workload: Json | None) -> bool:
    return bool(dig(workload, "status", "readyReplicas") or dig(workload, "status", "numberReady"))


def with_ready_pods(object_id: ObjectId, workload: Json) -> Json:
    """With the status of a finished rollout. No other code makes up a status."""
    count = pod_count(object_id, workload)
    field = "numberReady" if object_id.group_kind == DAEMON_SET else "readyReplicas"
    return with_value(workload, ("status", field), 1 if count is None else count)


def pods_replaced(object_id: ObjectId, before: Json | None, after: Json | None) -> int | None:
    """How many running pods a change of template replaces; None if the state does not say."""
    strategy = dig_map(after, "spec", "updateStrategy")
    if dig(after, "spec", "paused") is True or strategy.get("type") == "OnDelete":
        return 0
    running, wanted = pod_count(object_id, before), pod_count(object_id, after)
    if running is None or wanted is None:
        return None
    partition = dig(strategy, "rollingUpdate", "partition")
    return max(0, min(running, wanted) - (partition if isinstance(partition, int) else 0))


def keeps_a_pod_while_rolling(object_id: ObjectId, workload: Json | None) -> bool:
    """Whether some pod stays ready all through a rollout."""
    count = pod_count(object_id, workload)
    if pods_replaced(object_id, workload, workload) == 0:
        return True
    if object_id.group_kind != DEPLOYMENT:
        return count != 1
    if dig(workload, "spec", "strategy", "type") == "Recreate":
        return False
    unavailable = dig(workload, "spec", "strategy", "rollingUpdate", "maxUnavailable")
    if unavailable == "100%" or (isinstance(unavailable, int) and count is not None and unavailable >= count):
        return False
    return count != 1 or dig(workload, "spec", "strategy", "rollingUpdate", "maxSurge") not in (0, "0%")
