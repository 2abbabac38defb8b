"""Follows a cluster's roots down to every application, at one revision."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from kube_rehearse.following.application import CLUSTER_SECRETS, Question, Surroundings
from kube_rehearse.following.argo.application_sets import Generated, reconciled
from kube_rehearse.following.argo.clusters import SECRET_TYPE, clusters_among, destination_of
from kube_rehearse.following.declarations import APPLICATION_SET, APPLICATIONS_CHART, names_applications
from kube_rehearse.following.descriptions import DESCRIBERS, Descriptions
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.likeness import are_alike
from kube_rehearse.following.mentions import mentioning, names_any
from kube_rehearse.following.rendering import Rendered, has_failed
from kube_rehearse.following.seeds import root_manifest
from kube_rehearse.model.appliers import ARGO_APPLICATION
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.values import with_value

MOST_APPLICATIONS = 20_000
DEEPEST = 32
_MOST_PASSES = 8

Answer = Callable[[Question], list[Manifest]]


@dataclass(eq=False)
class Walk:
    descriptions: Descriptions
    surroundings: Callable[[Answer], Surroundings]
    from_cluster: Answer
    """For what the repository does not define."""
    other: Graph | None = None
    """The other revision's. It stands in where an application does not render."""
    is_after_other: bool = False
    """So that what is suspended, or kept by an ApplicationSet's policy, stays as `other` has it."""
    _graph: Graph = field(default_factory=Graph)
    _earlier: list[Graph] = field(default_factory=list)
    """Of the passes so far, the latest first. A root that breaks its own Kustomization still defines it."""
    _wanted: frozenset[str] = frozenset()

    def follow(self, roots: tuple[str, ...]) -> Graph:
        """An application may use what a later one defines, so the walk is repeated until nothing is new."""
        tree = self.surroundings(self.from_cluster).tree
        first = [root_manifest(root, tree) for root in roots]
        # A root's application mostly defines itself and its source, which would cost a whole pass to learn.
        self._descend(first, levels=2)
        for _ in range(_MOST_PASSES):
            self._earlier.insert(0, self._graph)
            self._graph = Graph()
            if deeper := self._descend(first, DEEPEST):
                raise CannotRunError(
                    f"{id_of(deeper[0].body)} is nested more than {DEEPEST} applications deep"
                )
            missing = self._missing_names() - self._wanted
            self._wanted |= missing
            unbuilt = [node for node in self._graph.nodes.values() if node.contents is None]
            if self._is_settled() and not _may_define(unbuilt, missing):
                self._name_destinations()
                return self._graph
        raise CannotRunError(f"the applications of {', '.join(roots)} keep changing each other's settings")

    def _descend(self, roots: list[Manifest], levels: int) -> list[Manifest]:
        """A level at a time, so that each level's builds run side by side. Gives what lies deeper."""
        level: list[tuple[Manifest, Node | None]] = [(root, None) for root in roots]
        for _ in range(levels):
            if len(self._graph.nodes) + len(level) > MOST_APPLICATIONS:
                raise CannotRunError(f"a cluster has more than {MOST_APPLICATIONS:,} applications")
            nodes = [node for manifest, parent in level if (node := self._visit(manifest, parent))]
            if not (level := list(self._children_of(nodes))):
                break
        return [manifest for manifest, _ in level]

    def _visit(self, manifest: Manifest, parent: Node | None) -> Node | None:
        """An application that is met again, as one that applies itself is, ends the descent."""
        key = Key(parent.destination if parent else "", id_of(manifest.body))
        if key in self._graph.nodes:
            return None
        if parent and parent.parent is None:
            manifest = self._answer(*key)[0]
        around = self.surroundings(partial(self._answer, key.home))
        application = self.descriptions.describe(key, manifest, around)
        node = Node(key, application, manifest, parent, application.destination or key.home)
        node.is_complete = application.is_described
        self._graph.nodes[key] = node
        if parent:
            parent.children.append(node)
        return node

    def _children_of(self, nodes: list[Node]) -> Iterator[tuple[Manifest, Node | None]]:
        """Only what may hold applications, or something that one refers to, is rendered."""
        chosen = {*mentioning(nodes, _may_lead_on), *_may_define(nodes, self._wanted)}
        nodes = [
            node for node in nodes if node in chosen or not node.deploys or self._has_twin_with_children(node)
        ]
        for node, rendered in self.descriptions.render(nodes).items():
            node.is_complete = isinstance(rendered, Input) and not (
                rendered.first_error or rendered.omissions
            )
            node.contents = self._contents_of(node, rendered)
            (self._graph.objects if node.parent else self._graph.seeds).add(node.destination, node.contents)
            yield from ((one, node) for one in node.contents if id_of(one.body).group_kind in DESCRIBERS)

    def _has_twin_with_children(self, node: Node) -> bool:
        """Its text may show none only because it is broken."""
        return (
            self.other is not None
            and node.key in self.other.nodes
            and bool(self.other.nodes[node.key].children)
        )

    def _contents_of(self, node: Node, rendered: Rendered) -> list[Manifest]:
        twin = self.other.nodes.get(node.key) if self.other else None
        is_held = has_failed(rendered) or (self.is_after_other and node.application.is_suspended)
        if is_held and twin and twin.contents is not None:
            # Not what it was described from, or a root would be mended by its other revision.
            own = {node.key.id, *node.application.surroundings.answers}
            return [one for one in twin.contents if id_of(one.body) not in own]
        if not isinstance(rendered, Input):
            return []
        body = node.manifest.body
        if node.key.id.group_kind == APPLICATION_SET and self.is_after_other and twin:
            return reconciled(body, twin.contents or (), Generated(rendered.manifests, rendered.omissions))
        return [_in_namespace(one, node.default_namespace) for one in rendered.manifests]

    def _answer(self, home: str, question: Question) -> list[Manifest]:
        if isinstance(question, ObjectId) and (found := self._graph.objects.answer(home, question)):
            return found
        graphs = (self._graph, *self._earlier)
        stores = (*(one.objects for one in graphs), *(one.seeds for one in graphs))
        found = [one for objects in stores for one in objects.answer(home, question)]
        if isinstance(question, ObjectId):
            return found[:1] or ([] if home else self.from_cluster(question))
        firsts = {
            id_of(one.body): one for one in reversed(found + ([] if home else self.from_cluster(question)))
        }
        return [firsts[object_id] for object_id in sorted(firsts, key=str)]

    def _questions(self) -> Iterator[tuple[str, Question, list[Manifest]]]:
        for node in self._graph.nodes.values():
            yield from ((node.key.home, *one) for one in node.application.surroundings.answers.items())
            if node.parent and node.parent.parent is None:
                yield *node.key, [node.manifest]

    def _is_settled(self) -> bool:
        """Whether every application was described from what the graph holds in the end."""
        return all(are_alike(was, self._answer(home, asked)) for home, asked, was in self._questions())

    def _missing_names(self) -> frozenset[str]:
        return frozenset(
            asked.name
            for home, asked, _ in self._questions()
            if isinstance(asked, ObjectId) and not self._graph.defines(home, asked)
        )

    def _name_destinations(self) -> None:
        """Argo CD knows a cluster by its name and by its URL."""
        clusters = clusters_among(one.body for one in self._answer("", CLUSTER_SECRETS))
        for node in self._graph.nodes.values():
            if node.key.id.group_kind == ARGO_APPLICATION and not node.key.home:
                node.destination = destination_of(node.manifest.body, clusters)


def _may_lead_on(text: str) -> bool:
    return names_applications(text) or SECRET_TYPE in text or APPLICATIONS_CHART in text


def _may_define(nodes: list[Node], names: frozenset[str]) -> list[Node]:
    """A chart's values name many a Secret that it only uses, so charts are left out."""
    return (
        mentioning([node for node in nodes if not node.application.charts], names_any(names)) if names else []
    )


def _in_namespace(manifest: Manifest, namespace: str) -> Manifest:
    if not namespace or id_of(manifest.body).namespace:
        return manifest
    return Manifest(with_value(manifest.body, ("metadata", "namespace"), namespace), manifest.origin)
