"""All that a cluster's roots lead to, at one revision."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kube_rehearse.following.application import CLUSTER_SECRETS, Application, Question
from kube_rehearse.following.argo.clusters import registers_cluster
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import dig_text


class Key(NamedTuple):
    """What pairs an application with itself at the other revision."""

    home: str
    """The cluster that holds the object; empty for the root's own."""
    id: ObjectId


@dataclass(eq=False)
class Node:
    key: Key
    application: Application
    manifest: Manifest
    """At this revision. The application's own may differ in what does not change its objects."""
    parent: "Node | None"
    destination: str
    """The cluster that it deploys to; empty for the root's own."""
    contents: list[Manifest] | None = field(default=None, repr=False)
    """None where it cannot lead to more applications, and so was not rendered."""
    children: list["Node"] = field(default_factory=list, repr=False)
    is_complete: bool = True
    """False if it may make applications that could not be found."""

    @property
    def deploys(self) -> bool:
        return self.application.options is not None

    @property
    def default_namespace(self) -> str:
        """For its objects that name none."""
        options = self.application.options
        return (
            (options.namespace or dig_text(self.manifest.body, "spec", "destination", "namespace"))
            if options
            else ""
        )

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class Objects:
    """What applications render, as far as others may refer to it. The first definition holds."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, Question], list[Manifest]] = defaultdict(list)

    def add(self, home: str, manifests: Iterable[Manifest]) -> None:
        for manifest in manifests:
            object_id = id_of(manifest.body)
            if (home, object_id) not in self._found:
                self._found[home, object_id] = [manifest]
                self._found[home, object_id.group_kind].append(manifest)
                if registers_cluster(manifest.body):
                    self._found[home, CLUSTER_SECRETS].append(manifest)

    def answer(self, home: str, question: Question) -> list[Manifest]:
        return list(self._found.get((home, question), ()))


@dataclass(eq=False)
class Graph:
    nodes: dict[Key, Node] = field(default_factory=dict)
    """Each after its parent."""
    objects: Objects = field(default_factory=Objects)
    seeds: Objects = field(default_factory=Objects)
    """What the roots hold. An application that applies the same object has the last word."""

    def defines(self, home: str, object_id: ObjectId) -> bool:
        return bool(self.objects.answer(home, object_id) or self.seeds.answer(home, object_id))
