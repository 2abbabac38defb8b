"""How many of a workload's pods the nodes could hold at best: with nothing else on them, packed perfectly."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from kube_rehearse.controllers.nodes import REQUIRED, Node
from kube_rehearse.model.display import count
from kube_rehearse.model.objects import labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import containers_of
from kube_rehearse.server.admission.pod_resources import pod_requests, written

_ANTI_AFFINITY = ("affinity", "podAntiAffinity", REQUIRED)
_ANY_ADDRESS = ("", "0.0.0.0")
_PLENTY = 10**6


class Pods(NamedTuple):
    """The pods of one template, and the nodes that they may run on."""

    pod: Json
    nodes: list[Node]


class Limit(NamedTuple):
    new: int
    """The most new pods."""
    together: int | None
    """The most old and new pods. None if the old ones are not in the way."""
    why: str
    remedy: str
    path: FieldPath
    """Into the pod's spec."""


class HostPort(NamedTuple):
    number: int
    protocol: str
    address: str

    def clashes_with(self, other: "HostPort") -> bool:
        addresses = {self.address, other.address}
        return self[:2] == other[:2] and (len(addresses) == 1 or not addresses.isdisjoint(_ANY_ADDRESS))


def limits(new: Pods, old: Pods | None, old_pod_nodes: list[Node]) -> Iterator[Limit]:
    """`old_pod_nodes` has the node of each old pod, where the state shows the pods."""
    either = list({node.name: node for node in (*new.nodes, *(old.nodes if old else ()))}.values())
    yield from _requests(new, old, either)
    if ports := host_ports(new.pod):
        clash = shared_host_port(new.pod, old.pod) if old else None
        why = f"each takes host port {(clash or ports[0]).number}, and {_choice_of(len(new.nodes), 'node')}"
        yield Limit(
            len(new.nodes), len(either) if clash else None, why, "drop the host port", ("containers",)
        )
    for index, term in enumerate(dig_maps(new.pod, "spec", *_ANTI_AFFINITY)):
        key = dig_text(term, "topologyKey")
        if _repels(term, new.pod) and all(key in node.labels for node in new.nodes):
            domains = _domains(key, new.nodes)
            why = f"its anti-affinity allows one pod for each {key}, and {_choice_of(len(domains), 'value')}"
            together = None
            if old and _repel_each_other(key, old.pod, new.pod) and _repel_each_other(key, old.pod, old.pod):
                together = len(_domains(key, either))
            elif old and old_pod_nodes and _repels(term, old.pod):
                together = len(old_pod_nodes) + len(domains - _domains(key, old_pod_nodes))
            yield Limit(
                len(domains), together, why, "make the anti-affinity a preference", (*_ANTI_AFFINITY, index)
            )


def _requests(new: Pods, old: Pods | None, either: list[Node]) -> Iterator[Limit]:
    earlier = pod_requests(dig_map(old.pod, "spec")) if old else {}
    for name, amount in pod_requests(dig_map(new.pod, "spec")).items():
        if not amount:
            continue
        slots, least = _slots(new.nodes, name, amount), min(amount, earlier.get(name, 0))
        why = f"each requests {written(amount, name)} of {name}, and "
        if slots:
            why += f"the nodes that it may use have room for {slots}"
        else:
            largest = max(node.allocatable.get(name, Fraction()) for node in new.nodes)
            why += f"the most that a node has is {written(largest, name)}"
        together = _slots(either, name, Fraction(least)) if least else None
        yield Limit(slots, together, why, "request less, or add a larger node", _request_path(new.pod, name))


def _slots(nodes: list[Node], name: str, amount: Fraction) -> int:
    return sum(node.allocatable.get(name, 0) // amount if node.allocatable else _PLENTY for node in nodes)


def _request_path(pod: Json, name: str) -> FieldPath:
    for group in ("containers", "initContainers"):
        for index, container in enumerate(dig_maps(pod, "spec", group)):
            if dig(container, "resources", "requests", name):
                return group, index, "resources", "requests", name
    return ("resources",)


def host_ports(pod: Json) -> list[HostPort]:
    """Under hostNetwork every container port is one. An init container's counts only if it keeps running."""
    spec = dig_map(pod, "spec")
    field = "containerPort" if spec.get("hostNetwork") is True else "hostPort"
    running = (
        container
        for container in containers_of(spec)
        if container.get("restartPolicy") == "Always" or container in dig_list(spec, "containers")
    )
    return [
        HostPort(port[field], dig_text(port, "protocol") or "TCP", dig_text(port, "hostIP"))
        for container in running
        for port in dig_maps(container, "ports")
        if isinstance(port.get(field), int) and port[field]
    ]


def shared_host_port(pod: Json, other: Json) -> HostPort | None:
    theirs = host_ports(other)
    return next((port for port in host_ports(pod) if any(map(port.clashes_with, theirs))), None)


def _repels(term: Json, pod: Json) -> bool:
    """Whether a term of a pod in the same namespace matches this pod."""
    namespaces, chooser = dig_list(term, "namespaces"), term.get("namespaceSelector")
    is_here = dig(pod, "metadata", "namespace") in namespaces or chooser == {} or not (namespaces or chooser)
    return is_here and "labelSelector" in term and selects(dig_map(term, "labelSelector"), labels_of(pod))


def _repel_each_other(key: str, one: Json, other: Json) -> bool:
    """The scheduler obeys the terms of the pods that run, as well as those of the pod that it places."""
    return any(
        term.get("topologyKey") == key and _repels(term, second)
        for first, second in ((one, other), (other, one))
        for term in dig_maps(first, "spec", *_ANTI_AFFINITY)
    )


def _domains(key: str, nodes: list[Node]) -> set[object]:
    return {node.labels.get(key, node.name) for node in nodes}


def _choice_of(number: int, noun: str) -> str:
    return f"it has {count(number, noun)} to choose from"
