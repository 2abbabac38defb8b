"""The states that a followed cluster's applications are replayed on: one for each destination."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kube_rehearse.engine.states import Snapshots, as_told, open_state
from kube_rehearse.following.application import CLUSTER_SECRETS, Question
from kube_rehearse.following.argo.clusters import registers_cluster
from kube_rehearse.following.descriptions import APPLIERS, options_of
from kube_rehearse.following.flux.instance import MadeAt
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.revision import Known
from kube_rehearse.model.appliers import HELM_RELEASE
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, ObjectId
from kube_rehearse.model.sources import Input, Manifest, Omission
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.targets import ApplyOptions, Target
from kube_rehearse.model.values import Json, dig_maps

if TYPE_CHECKING:
    from kube_rehearse.cluster.live import Live

_ARGO_NAMESPACE = "argocd"


class ClusterStates:
    def __init__(self, target: Target, snapshots: Snapshots) -> None:
        self._target = target
        self._live: Live | None = None
        self.omissions: tuple[Omission, ...] = ()
        if base := target.state.base:
            self.outline = as_told(ClusterState(Basis.BASE, f"base {base}", releases_known=True), target)
        else:
            source = open_state(target, None, snapshots)
            self.outline, self._live, self.omissions = source.outline, source.live, source.omissions
        self.own_destination = ""
        """The one that a snapshot or a live cluster shows."""
        self._states: dict[str, ClusterState] = {}

    @property
    def is_base(self) -> bool:
        return self.outline.basis is Basis.BASE

    @property
    def known(self) -> Known:
        has_secrets = self._live is not None or self.outline.covers(Scope(*SECRET, _ARGO_NAMESPACE))
        return Known(self.outline, self._answer, has_secrets)

    def choose_destination(self, selected: list[Node]) -> None:
        """The state is that of the controllers' own cluster, unless all that is asked for goes to another."""
        destinations = {node.destination for node in selected if node.deploys}
        self.own_destination = destinations.pop() if len(destinations) == 1 else ""

    def shows(self, destination: str) -> bool:
        return self.outline.basis in (Basis.BASE, Basis.OFFLINE) or destination == self.own_destination

    def __getitem__(self, destination: str) -> ClusterState:
        if destination in self._states:
            return self._states[destination]
        if self.shows(destination):
            return self.outline
        return as_told(
            ClusterState(Basis.OFFLINE, f"no state of cluster {destination or 'in-cluster'}"), self._target
        )

    def __setitem__(self, destination: str, state: ClusterState) -> None:
        self._states[destination] = state

    def forget(self) -> None:
        """All that was replayed."""
        self._states.clear()

    def for_rendering(self, nodes: list[Node]) -> ClusterState:
        """With the release records, which tell an upgrade from an install.

        A base's CRDs are left out, or the old and the new render would see different APIs.
        """
        destination = nodes[0].destination
        if self.is_base:
            return replace(self.outline, releases=self[destination].releases)
        releases = {node: Input() for node in nodes if node.key.id.group_kind == HELM_RELEASE}
        return (
            self._read(releases, [])
            if self._live and releases and self.shows(destination)
            else self[destination]
        )

    def read_for(self, rendered: dict[Node, Input], graph: Graph) -> None:
        """From a live cluster. An application that only the cluster has may be deleted, so it is read too."""
        if self._live is None:
            return
        wanted = {node: its for node, its in rendered.items() if self.shows(node.destination)}
        gone: dict[ObjectId, Json] = {}
        while True:
            state = self[self.own_destination] = self._read(wanted, list(gone.values()))
            found = {key: body for kind in APPLIERS for key, body in state.of_kind(kind).items()}
            more = {
                key: body
                for key, body in found.items()
                if Key("", key) not in graph.nodes and key not in gone
            }
            if not more:
                return
            gone |= more

    def _read(self, rendered: dict[Node, Input], gone: list[Json]) -> ClusterState:
        from kube_rehearse.cluster.live import Apply

        assert self._live is not None
        applies = [
            Apply(
                [one.body for one in its.manifests],
                node.application.options or ApplyOptions(),
                node.manifest.body,
            )
            for node, its in rendered.items()
        ]
        applies += (Apply([], options_of(body), body) for body in gone)
        return as_told(self._live.read_for_all(applies), self._target)

    def _answer(self, question: Question) -> list[Manifest]:
        if question == CLUSTER_SECRETS:
            listed = self._live.lookup("v1", SECRET[1], _ARGO_NAMESPACE, "") if self._live else None
            bodies = [{"apiVersion": "v1", "kind": SECRET[1], **one} for one in dig_maps(listed, "items")]
            bodies = [
                one for one in (*bodies, *self.outline.of_kind(SECRET).values()) if registers_cluster(one)
            ]
        elif not isinstance(question, ObjectId):
            bodies = list(self.outline.of_kind(question).values())
        elif self._live and question.group_kind in (CONFIG_MAP, SECRET):
            bodies = list(
                filter(
                    None, [self._live.lookup("v1", question.kind, question.namespace or "", question.name)]
                )
            )
        else:
            bodies = list(filter(None, [self.outline.get(question)]))
        return [Manifest(body, MadeAt(Location(self.outline.label))) for body in bodies]
