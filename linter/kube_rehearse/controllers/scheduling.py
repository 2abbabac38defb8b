"""The conditions under which no placement lets a rollout finish. This is no scheduler, and packs nothing."""

from collections.abc import Iterator

from kube_rehearse.controllers.capacity import Limit, Pods, host_ports, limits, shared_host_port
from kube_rehearse.controllers.nodes import CORDONED, Node, Nodes, narrowed
from kube_rehearse.controllers.pods import in_template, pod_of
from kube_rehearse.controllers.strategies import Moment, Rollout, strategy_path, surge_remedy
from kube_rehearse.controllers.volumes import shared_claims, unbound_claims, volume_filters
from kube_rehearse.model.display import count
from kube_rehearse.model.objects import ObjectId, labels_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.stalls import Obstacle, Stall
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps
from kube_rehearse.model.workloads import DAEMON_SET, POD, has_ready_pods


def is_left_to_the_scheduler(spec: Json) -> bool:
    is_default = spec.get("schedulerName") in (None, "default-scheduler")
    return is_default and not spec.get("nodeName") and not spec.get("schedulingGates")


def unschedulable(
    rollout: Rollout, pod: Json, old_pod: Json | None, nodes: Nodes, state: ClusterState
) -> list[Stall]:
    """`pod` and `old_pod` are as admission leaves them. A further node would help with all but the claims."""
    if stalls := [*unbound_claims(rollout, state), *_exclusive_claims(rollout, state)]:
        return stalls
    if rollout.id.group_kind == DAEMON_SET:
        return list(_on_each_node(rollout, pod, old_pod, nodes, state))[:1]
    stalls = list(_on_any_node(rollout, pod, old_pod, nodes, state))[:1]
    autoscaler = nodes.autoscaler() if stalls else ""
    return [stall._replace(doubt=autoscaler and f"{autoscaler} may add a node") for stall in stalls]


def _on_any_node(
    rollout: Rollout, pod: Json, old_pod: Json | None, nodes: Nodes, state: ClusterState
) -> Iterator[Stall]:
    placement = nodes.placement(pod["spec"])
    if placement.nodes and (filters := list(volume_filters(rollout, state))):
        placement = narrowed(placement.nodes, filters, len(nodes.all))
    if not placement.nodes:
        path = in_template(rollout.id, "spec", *placement.path)
        yield Stall(Obstacle.SCHEDULING, placement.why, placement.remedy, path)
        return
    old = None
    if old_pod:
        # An old pod stays on a node that has been cordoned since.
        tolerations = [*dig_maps(old_pod, "spec", "tolerations"), CORDONED]
        old = Pods(old_pod, nodes.placement({**old_pod["spec"], "tolerations": tolerations}).nodes)
    for limit in limits(Pods(pod, placement.nodes), old, _old_pod_nodes(rollout, pod, nodes, state)):
        yield from _exceeding(rollout, limit, rollout.moments)


def _on_each_node(
    rollout: Rollout, pod: Json, old_pod: Json | None, nodes: Nodes, state: ClusterState
) -> Iterator[Stall]:
    """A DaemonSet's pod must fit every node that it selects; with maxSurge, beside the old pod."""
    selected = nodes.placement(pod["spec"], is_daemon=True).nodes
    had_one = (
        {node.name for node in nodes.placement(old_pod["spec"], is_daemon=True).nodes} if old_pod else set()
    )
    # Most nodes are alike, and one of each size is enough.
    for node in {(repr(node.allocatable), node.name in had_one): node for node in selected}.values():
        old = Pods(old_pod, [node]) if old_pod and node.name in had_one and not rollout.unavailable else None
        for limit in limits(Pods(pod, [node]), old, []):
            for stall in _exceeding(rollout, limit, [Moment(int(bool(old)), 1)]):
                yield stall._replace(why=f"on node {node.name}, {stall.why}", is_partial=len(selected) > 1)
    for key, other in state.of_kind(DAEMON_SET).items() if host_ports(pod) else ():
        theirs = pod_of(key, other)
        if key == rollout.id or not has_ready_pods(other) or not (port := shared_host_port(pod, theirs)):
            continue
        taken = {node.name for node in nodes.placement(theirs["spec"], is_daemon=True).nodes}
        if old_pod and shared_host_port(old_pod, theirs):
            taken -= had_one  # there its own pod may be the one that has the port
        if blocked := sum(node.name in taken for node in selected):
            why = f"{key} holds host port {port.number} on {count(blocked, 'node')} where it must run"
            path = in_template(rollout.id, "spec", "containers")
            remedy = "use another port, or remove the other DaemonSet first"
            yield Stall(Obstacle.SCHEDULING, why, remedy, path, key, blocked < len(selected))


def _exclusive_claims(rollout: Rollout, state: ClusterState) -> Iterator[Stall]:
    for key, path in shared_claims(rollout.id, rollout.after).items():
        if "ReadWriteOncePod" in dig_list(state.get(key), "spec", "accessModes"):
            together = 1 if key in shared_claims(rollout.id, rollout.before) else None
            why = f"{key} is ReadWriteOncePod, so only one pod can mount it"
            in_spec = path[len(in_template(rollout.id, "spec")) :]
            limit = Limit(1, together, why, "give each pod a claim of its own", in_spec)
            yield from _exceeding(rollout, limit, rollout.moments)


def _exceeding(rollout: Rollout, limit: Limit, moments: list[Moment]) -> Iterator[Stall]:
    wanted = moments[-1].new
    if wanted > limit.new:
        why = f"it needs {count(wanted, 'pod')}, but {limit.why}" if limit.new else limit.why
        remedy = f"run fewer replicas, or {limit.remedy}" if limit.new else limit.remedy
        path = in_template(rollout.id, "spec", *limit.path)
        yield Stall(Obstacle.SCHEDULING, why, remedy, path, is_partial=bool(limit.new))
    elif limit.together and (moment := next((one for one in moments if sum(one) > limit.together), None)):
        why = f"its strategy needs {moment} at once, but {limit.why}"
        remedy = f"{surge_remedy(rollout)}; or {limit.remedy}"
        yield Stall(Obstacle.SCHEDULING, why, remedy, strategy_path(rollout.id), is_partial=moment.new > 1)


def _old_pod_nodes(rollout: Rollout, pod: Json, nodes: Nodes, state: ClusterState) -> list[Node]:
    """Where the old pods are, if the state holds all of them and anti-affinity makes that matter."""
    selector = dig_map(rollout.before, "spec", "selector")
    if not selector or not dig(pod, "spec", "affinity", "podAntiAffinity"):
        return []
    by_name = {node.name: node for node in nodes.all}
    pods: dict[ObjectId, Json] = state.in_namespace(POD, rollout.id.namespace)
    names = [dig(one, "spec", "nodeName") for one in pods.values() if selects(selector, labels_of(one))]
    return (
        [by_name[name] for name in names]
        if len(names) == rollout.running and by_name.keys() >= {*names}
        else []
    )
