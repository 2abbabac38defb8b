"""A repository at the revision in the work tree, and at the base."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from kube_rehearse.following.application import Surroundings
from kube_rehearse.following.declarations import (
    APPLICATION_SET,
    Declaration,
    SourcePath,
    declarations_of,
    may_lead_to_roots,
    source_paths,
)
from kube_rehearse.following.descriptions import Descriptions
from kube_rehearse.following.flux.instance_values import may_hold_instance_values
from kube_rehearse.following.flux.pushed import pushed_folder
from kube_rehearse.following.graph import Graph, Node
from kube_rehearse.following.own_urls import own_addresses
from kube_rehearse.following.repositories import Repositories
from kube_rehearse.following.roots import Cluster, find_clusters
from kube_rehearse.following.trees import Tree, base_tree
from kube_rehearse.following.walk import Answer, Walk
from kube_rehearse.model.state import ClusterState
from kube_rehearse.remote.store import Store


@dataclass(eq=False)
class Revision:
    repositories: Repositories

    @property
    def tree(self) -> Tree:
        return self.repositories.tree

    @cached_property
    def declarations(self) -> list[Declaration]:
        return declarations_of(self.tree)

    @cached_property
    def uses(self) -> list[SourcePath]:
        return list(source_paths(self.declarations))

    @cached_property
    def clusters(self) -> list[Cluster]:
        own, pushed = self.repositories.own, self.repositories.pushed
        return find_clusters(self.tree, self.declarations, self.uses, own, pushed)

    @cached_property
    def has_other_declarations(self) -> bool:
        """For a base: whether the change edits or deletes a file that may bear on what is a root."""
        texts = (self.tree.texts.get(path, "") for path in self.tree.changed.paths)
        return any(may_lead_to_roots(text) or may_hold_instance_values(text) for text in texts)


def work_revision(tree: Tree, store: Store, cleanup: ExitStack) -> Revision:
    revision = Revision(Repositories(tree, tree, set(), store, cleanup))
    _learn_sources(revision)
    return revision


def base_revision(work: Revision, base: str) -> Revision:
    old = Revision(replace(work.repositories, tree=base_tree(work.tree, base, work.repositories.cleanup)))
    if old.has_other_declarations:
        _learn_sources(old)
    return old


def _learn_sources(revision: Revision) -> None:
    """Which sources mean this repository. What the base adds to the sets holds for the work tree too."""
    repositories, tree, uses = revision.repositories, revision.tree, revision.uses
    repositories.own |= own_addresses(tree, uses)
    repositories.pushed = pushed_folder(tree, uses)
    here = (use for use in uses if use.path != "." and tree.path_set.meets([use.path]))
    repositories.branches |= {use.branch for use in here}


def old_roots(cluster: Cluster, work: Revision, base: Revision) -> tuple[str, ...]:
    """A cluster keeps its history when its root is moved or renamed."""
    kept = tuple(root for root in cluster.roots if base.tree.path_set.meets([root]))
    is_found = any(one.roots == cluster.roots for one in work.clusters)
    if not base.has_other_declarations or (kept == cluster.roots and not is_found):
        return kept
    alike = [one for one in base.clusters if one.name == cluster.name or set(one.roots) & set(kept)]
    names, old_names = ({one.name for one in revision.clusters} for revision in (work, base))
    if not alike and len(names - old_names) == len(old_names - names) == 1:
        alike = [one for one in base.clusters if one.name not in names]
    return tuple(root for one in alike for root in one.roots) or kept


class Followed(NamedTuple):
    new: Graph
    old: Graph | None
    descriptions: Descriptions


class Known(NamedTuple):
    """What is known of the cluster apart from the repository."""

    state: ClusterState
    answer: Answer
    has_cluster_secrets: bool


def follow(
    cluster: Cluster, work: Revision, base: Revision | None, known: Known, *, use_cache: bool
) -> Followed:
    descriptions = Descriptions(known.state)

    def walk(revision: Revision, other: Graph | None = None, *, is_after_other: bool = False) -> Walk:
        surroundings = partial(
            Surroundings,
            revision.repositories,
            declarations=lambda: revision.declarations,
            use_cache=use_cache,
            knows_cluster_secrets=known.has_cluster_secrets,
        )
        return Walk(descriptions, surroundings, known.answer, other, is_after_other)

    # The work tree goes first, so that what both revisions share has its places there.
    new = walk(work).follow(cluster.roots)
    if base is None:
        return Followed(new, None, descriptions)
    old = walk(base, new).follow(old_roots(cluster, work, base))
    if any(
        _may_keep_old_children(node, old.nodes[key]) for key, node in new.nodes.items() if key in old.nodes
    ):
        new = walk(work, old, is_after_other=True).follow(cluster.roots)
    return Followed(new, old, descriptions)


def _may_keep_old_children(node: Node, old: Node) -> bool:
    if node.application is old.application or not old.children:
        return False
    is_held = node.application.is_suspended or node.key.id.group_kind == APPLICATION_SET
    return is_held or node.contents is None or not node.is_complete
