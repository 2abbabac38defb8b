"""Builds a followed cluster's base state from as few applications of the old revision as will do."""

from dataclasses import replace

from kube_rehearse.engine.cluster_states import ClusterStates
from kube_rehearse.engine.moves import order_wishes
from kube_rehearse.engine.replaying import replay
from kube_rehearse.following.descriptions import APPLIERS, Descriptions
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.neighbours import Change, neighbours_of
from kube_rehearse.following.ordering import in_order
from kube_rehearse.following.rendering import Rendered, objects_of
from kube_rehearse.model.objects import CRD, id_of
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import dig_map, without


class ClusterBase:
    def __init__(self, graph: Graph, descriptions: Descriptions, states: ClusterStates) -> None:
        self.graph = graph
        self.renders: dict[Key, Rendered] = {}
        """Of the applications that were asked for."""
        self._descriptions, self._states = descriptions, states

    def add(self, nodes: list[Node]) -> None:
        self._add(self._descriptions.render(nodes))

    def _add(self, rendered: dict[Node, Rendered]) -> None:
        self.renders |= {node.key: its for node, its in rendered.items()}
        # A CRD decides the scope and the defaults of objects that may be in the base already.
        if any(one.body["kind"] == CRD[1] for its in rendered.values() for one in objects_of(its).manifests):
            self._states.forget()
            rendered = {self.graph.nodes[key]: its for key, its in self.renders.items()}
        loaded = {node: its for node, its in rendered.items() if isinstance(its, Input)}
        for node in in_order(self.graph, list(loaded), order_wishes(loaded, {})) if loaded else ():
            self._states[node.destination] = _applied(node, loaded[node], self._states[node.destination])

    def add_neighbours(self, now: dict[Node, Rendered | None]) -> None:
        """`now` holds the new render of each affected application, and None for one that is gone."""
        changes = [
            Change(node, objects_of(self.renders.get(node.key)), objects_of(its)) for node, its in now.items()
        ]
        others = [node for key, node in self.graph.nodes.items() if node.deploys and key not in self.renders]
        if changes and others:
            neighbours = self._descriptions.render(neighbours_of(changes, others))
            names = {id_of(one.body).name for change in changes for one in change.new.manifests}
            self._add({node: _without_applications(its, names) for node, its in neighbours.items()})


def _without_applications(rendered: Rendered, but: set[str]) -> Rendered:
    """A neighbour may hold thousands, and they bear only on an application that defines them too."""
    if not isinstance(rendered, Input):
        return rendered
    ids = ((one, id_of(one.body)) for one in rendered.manifests)
    return replace(
        rendered, manifests=[one for one, its in ids if its.group_kind not in APPLIERS or its.name in but]
    )


def _applied(node: Node, rendered: Input, state: ClusterState) -> ClusterState:
    """The state that applying the old revision would have left, had everything gone well."""
    if options := node.application.options:
        body = {**node.manifest.body, "spec": without(dig_map(node.manifest.body, "spec"), "suspend")}
        return replay(rendered, options, state, body, accepts_all=True).after
    state = state.copy()
    # What a root holds may be only a guess. An ApplicationSet's Applications are in the cluster.
    for manifest in node.contents or () if node.parent else ():
        state.put(id_of(manifest.body), manifest.body)
    return state
