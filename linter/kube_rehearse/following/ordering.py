"""The order in which a cluster's applications settle."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise

from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.model.objects import annotations_of

Edge = tuple[Node, Node]
"""The first goes before the second."""

_WAVE = "argocd.argoproj.io/sync-wave"


def in_order(graph: Graph, nodes: list[Node], wishes: Iterable[Edge] = ()) -> list[Node]:
    """Parents, `dependsOn` and sync waves decide. Controllers retry, so `wishes` hold where those allow."""
    related = _with_predecessors(graph, nodes)
    before: dict[object, dict[object, bool]] = {node: {} for node in related}
    for first, then in wishes:
        if first is not then:
            before[then][first] = False
    for earlier, later in _required(graph, related):
        before.setdefault(later, {})[earlier] = True
    while True:
        try:
            ranks = {node: rank for rank, node in enumerate(TopologicalSorter(before).static_order())}
            return sorted(nodes, key=ranks.__getitem__)
        except CycleError as error:
            earlier, later = min(pairwise(error.args[1]), key=lambda edge: before[edge[1]][edge[0]])
            del before[later][earlier]


def dependencies_in(graph: Graph, node: Node) -> list[Node]:
    found = (graph.nodes.get(Key(node.key.home, one)) for one in node.application.depends_on)
    return [one for one in found if one]


def _with_predecessors(graph: Graph, nodes: list[Node]) -> dict[Node, None]:
    found, waiting = dict.fromkeys(nodes), list(nodes)
    for node in waiting:
        for one in (node.parent, *dependencies_in(graph, node)):
            if one and one not in found:
                found[one] = None
                waiting.append(one)
    return found


def _required(graph: Graph, nodes: dict[Node, None]) -> Iterator[tuple[object, object]]:
    for node in nodes:
        children = [child for child in node.children if child in nodes]
        yield from ((node, child) for child in children)
        for dependency in dependencies_in(graph, node):
            yield dependency, node
        # Each wave's end is a step of its own, so that the edges grow in line with the applications.
        waves = [list(its) for _, its in groupby(sorted(children, key=_wave_of), key=_wave_of)]
        for number, (wave, following) in enumerate(pairwise(waves)):
            yield from ((child, (node, number)) for child in wave)
            yield from (((node, number), child) for child in following)


def _wave_of(node: Node) -> int:
    text = str(annotations_of(node.manifest.body).get(_WAVE, ""))
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else 0
