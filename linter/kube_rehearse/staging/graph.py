"""What must come before what, and the fewest stages that allow it."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum, StrEnum
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from kube_rehearse.model.objects import ObjectId


class Node(NamedTuple):
    id: ObjectId
    interim: bool = False
    """A CRD as it is first applied, with its old storage version."""

    def __str__(self) -> str:
        return f"{self.id} (storage version unchanged)" if self.interim else str(self.id)


class Until(StrEnum):
    ESTABLISHED = "is established"
    ROLLED_OUT = "has rolled out"
    ANSWERING = "answers"
    REGISTERED = "has taken effect"


class Strength(IntEnum):
    """Of the edges in a cycle, the weakest gives way."""

    PREFERRED = 0
    ADVISABLE = 1
    REQUIRED = 2


class Edge(NamedTuple):
    first: Node
    then: Node
    why: str
    wait: Until | None = None
    """With no wait, the two may share a stage."""
    strength: Strength = Strength.REQUIRED
    webhook: ObjectId | None = None
    """The webhook configuration or CRD that is the cause."""


class TrueCycleError(Exception):
    """No order satisfies these edges."""

    def __init__(self, edges: list[Edge]) -> None:
        super().__init__()
        self.edges = edges


class Layer(NamedTuple):
    nodes: list[Node]
    waits: dict[Node, Until]
    """What to wait for before it."""


def arrange(nodes: Sequence[Node], edges: Iterable[Edge]) -> list[Layer]:
    """Each node goes in the earliest layer that it can, and keeps its place in the input where it can."""
    incoming: dict[Node, dict[Node, list[Edge]]] = {node: defaultdict(list) for node in nodes}
    for edge in edges:
        incoming[edge.then][edge.first].append(edge)
    layers: list[Layer] = []
    depths: dict[Node, int] = {}
    for node in _in_order(nodes, incoming):
        before = [edge for group in incoming[node].values() for edge in group]
        depth = depths[node] = max((depths[edge.first] + bool(edge.wait) for edge in before), default=0)
        if depth == len(layers):
            layers.append(Layer([], {}))
        layers[depth].nodes.append(node)
        layers[depth].waits.update((edge.first, edge.wait) for edge in before if edge.wait)
    return list(_without_repeated_waits(layers))


def _in_order(nodes: Sequence[Node], incoming: dict[Node, dict[Node, list[Edge]]]) -> Iterable[Node]:
    sorter = _without_cycles(incoming)
    places = {node: place for place, node in enumerate(nodes)}
    ready: list[int] = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, places[node])
        node = nodes[heapq.heappop(ready)]
        sorter.done(node)
        yield node


def _without_cycles(incoming: dict[Node, dict[Node, list[Edge]]]) -> TopologicalSorter[Node]:
    while True:
        sorter = TopologicalSorter(incoming)
        try:
            sorter.prepare()
            return sorter
        except CycleError as error:
            cycle = [max(incoming[then][first], key=_strength) for first, then in pairwise(error.args[1])]
        weakest = min(cycle, key=_strength)
        if weakest.strength is Strength.REQUIRED:
            raise TrueCycleError(cycle)
        del incoming[weakest.then][weakest.first]


def _strength(edge: Edge) -> Strength:
    return edge.strength


def _without_repeated_waits(layers: list[Layer]) -> Iterable[Layer]:
    awaited: set[Node] = set()
    for nodes, waits in layers:
        yield Layer(nodes, {node: until for node, until in waits.items() if node not in awaited})
        awaited.update(waits)
