"""Which Nodes a pod may run on, whatever else runs there."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from kube_rehearse.model.display import count, some
from kube_rehearse.model.objects import CONFIG_MAP, ObjectId, labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text
from kube_rehearse.server.builtin import quantities
from kube_rehearse.server.hints import closest
from kube_rehearse_schemas.operators import ON_DEMAND_NODE_LABELS

NODE = ("", "Node")
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PLACEMENT_FIELDS = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")
CORDONED = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}

_AUTOSCALER_STATUS = ObjectId(*CONFIG_MAP, "kube-system", "cluster-autoscaler-status")
# Taints that follow from a node's conditions, and pass with them.
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")


class Node(NamedTuple):
    name: str
    labels: Json
    taints: list[Json]
    allocatable: dict[str, Fraction]
    """Empty if the state does not say."""


class Filter(NamedTuple):
    path: FieldPath
    """Into the pod's spec."""
    passes: Callable[[Node], bool]
    explain: Callable[[list[Node]], tuple[str, str]]
    """Why none of these nodes passes, and the remedy."""


class Placement(NamedTuple):
    nodes: list[Node]
    path: FieldPath = ()
    why: str = ""
    """If there is no node."""
    remedy: str = ""


class Nodes:
    def __init__(self, state: ClusterState) -> None:
        self._state = state
        bodies = state.of_kind(NODE) if state.covers(Scope(*NODE)) else {}
        self.all = [_node(key.name, body) for key, body in bodies.items()]
        self._placements: dict[str, Placement] = {}

    def placement(self, spec: Json, *, is_daemon: bool = False) -> Placement:
        """Most pods have the same constraints, so each answer is worked out once."""
        key = repr([is_daemon, *map(spec.get, PLACEMENT_FIELDS)])
        if key not in self._placements:
            filters = [*_selection(spec), *(() if is_daemon else _topology(spec))]
            self._placements[key] = narrowed(self.all, filters, len(self.all))
        return self._placements[key]

    def autoscaler(self) -> str:
        """The sign that Nodes are added on demand, if there is one."""
        if self._state.get(_AUTOSCALER_STATUS):
            return "the cluster autoscaler"
        labels = (label for node in self.all for label in node.labels)
        label = next((label for label in labels if label.startswith(ON_DEMAND_NODE_LABELS)), "")
        return label and f"the autoscaler that sets {label}"


def narrowed(nodes: list[Node], filters: list[Filter], total: int) -> Placement:
    for path, passes, explain in filters:
        left = list(filter(passes, nodes))
        if not left:
            why, remedy = explain(nodes)
            among = (
                ""
                if len(nodes) == total
                else f"of the {count(len(nodes), 'node')} that it could otherwise use, "
            )
            return Placement([], path, among + why, remedy)
        nodes = left
    return Placement(nodes)


def meets_any(terms: list[Json], node: Node) -> bool:
    """Node selector terms are alternatives, and an empty one matches nothing."""
    return any(
        (term.get("matchExpressions") or term.get("matchFields"))
        and all(_holds(one, node.labels) for one in dig_maps(term, "matchExpressions"))
        and all(_holds(one, {"metadata.name": node.name}) for one in dig_maps(term, "matchFields"))
        for term in terms
    )


def _holds(requirement: Json, labels: Json) -> bool:
    operator = requirement.get("operator")
    if operator not in ("Gt", "Lt"):
        return selects({"matchExpressions": [requirement]}, labels)
    value, bound = dig_text(labels, dig_text(requirement, "key")), dig_text(requirement, "values", 0)
    if not (value.removeprefix("-").isdecimal() and bound.removeprefix("-").isdecimal()):
        return False
    return int(value) > int(bound) if operator == "Gt" else int(value) < int(bound)


def _node(name: str, body: Json) -> Node:
    taints = [
        taint
        for taint in dig_maps(body, "spec", "taints")
        if taint.get("effect") != "PreferNoSchedule"
        and not dig_text(taint, "key").startswith(_PASSING_TAINTS)
    ]
    amounts = {key: quantities.parse(value) for key, value in dig_map(body, "status", "allocatable").items()}
    allocatable = {key: amount for key, amount in amounts.items() if amount is not None}
    return Node(
        name,
        labels_of(body),
        taints + ([CORDONED] if dig(body, "spec", "unschedulable") else []),
        allocatable,
    )


def _selection(spec: Json) -> Iterator[Filter]:
    yield from (_label_filter(key, value) for key, value in dig_map(spec, "nodeSelector").items())
    path = ("affinity", "nodeAffinity", REQUIRED)
    if terms := dig_maps(spec, *path, "nodeSelectorTerms"):
        remedy = "loosen it, or label a node; all expressions of a term must hold, and only one of the terms"
        yield Filter(
            path, lambda node: meets_any(terms, node), lambda _: ("no node meets its node affinity", remedy)
        )
    tolerations = dig_maps(spec, "tolerations")

    def untolerated(node: Node) -> list[Json]:
        return [taint for taint in node.taints if not any(_tolerates(one, taint) for one in tolerations)]

    def explain(nodes: list[Node]) -> tuple[str, str]:
        taints = dict.fromkeys(
            f"{one.get('key')}:{one.get('effect')}" for node in nodes for one in untolerated(node)
        )
        why = f"no node is free of taints that it does not tolerate ({some(taints, 3)})"
        return why, "add a toleration, or select other nodes"

    yield Filter(("tolerations",), lambda node: not untolerated(node), explain)


def _label_filter(key: str, value: object) -> Filter:
    def explain(nodes: list[Node]) -> tuple[str, str]:
        labels = sorted({f"{name}={text}" for node in nodes for name, text in node.labels.items()})
        meant = closest(f"{key}={value}", labels)
        remedy = "correct the nodeSelector, or label a node"
        return (
            f"no node has the label {key}={value}",
            f"{remedy}; the nearest label is {meant}" if meant else remedy,
        )

    return Filter(("nodeSelector", key), lambda node: node.labels.get(key) == value, explain)


def _tolerates(toleration: Json, taint: Json) -> bool:
    if toleration.get("effect") not in (None, "", taint.get("effect")):
        return False
    if toleration.get("key") not in (None, "", taint.get("key")):
        return False
    is_equality = toleration.get("operator") in (None, "", "Equal")
    return not is_equality or dig_text(toleration, "value") == dig_text(taint, "value")


def _topology(spec: Json) -> Iterator[Filter]:
    """A hard spread constraint or pod affinity rules out every node that lacks its topology key."""
    for path in (("topologySpreadConstraints",), ("affinity", "podAffinity", REQUIRED)):
        for index, term in enumerate(dig_maps(spec, *path)):
            if term.get("whenUnsatisfiable") != "ScheduleAnyway":
                yield _topology_filter((*path, index, "topologyKey"), dig_text(term, "topologyKey"))


def _topology_filter(path: FieldPath, key: str) -> Filter:
    words = (
        f"no node has its topology key {key} as a label",
        "use a key that the nodes have, or make it a preference",
    )
    return Filter(path, lambda node: key in node.labels, lambda _: words)
