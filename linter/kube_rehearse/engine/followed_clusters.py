"""Finds the clusters that a job asks for, and follows each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kube_rehearse.config.document import did_you_mean
from kube_rehearse.engine.cluster_states import ClusterStates
from kube_rehearse.engine.job import NOTHING_TO_REHEARSE, Job
from kube_rehearse.engine.states import Snapshots
from kube_rehearse.following.graph import Key
from kube_rehearse.following.revision import Followed, Revision, base_revision, follow, work_revision
from kube_rehearse.following.roots import Cluster, named
from kube_rehearse.following.seeds import ROOT
from kube_rehearse.following.trees import Tree, work_tree
from kube_rehearse.model.display import some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import Target
from kube_rehearse.progress import show_progress
from kube_rehearse.remote.store import Store


class Repository:
    """The work tree, and each base that is asked for, opened once for all clusters."""

    def __init__(self, cleanup: ExitStack, *, untracked: bool = True) -> None:
        self._cleanup = cleanup
        self.tree = work_tree(untracked=untracked)
        self._revisions: dict[tuple[object, ...], Revision] = {}

    def revision(self, target: Target, base: str | None = None) -> Revision:
        settings = target.input.chart_archives, target.input.allow_remote, target.input.no_cache
        if (settings, base) not in self._revisions:
            self._revisions[settings, base] = (
                base_revision(self.revision(target), base)
                if base
                else work_revision(self.tree, Store(*settings), self._cleanup)
            )
        return self._revisions[settings, base]

    def clusters(self, targets: Sequence[Target]) -> list[tuple[Cluster, Target]]:
        """A target without a name stands for each of its roots, or for all the clusters that are found."""
        found = []
        for target in targets:
            roots = [self._root(path) for path in target.input.roots]
            if target.name:
                found.append((Cluster(target.name, tuple(roots)), target))
            else:
                clusters = named([(one,) for one in dict.fromkeys(roots)]) or self.revision(target).clusters
                found += ((cluster, target) for cluster in clusters)
        return found

    def _root(self, path: str) -> str:
        if not os.path.exists(path):  # noqa: PTH110 (any text may be given)
            raise CannotRunError(f"the root {path}: no such file or directory")
        if not (within := self.tree.within([path])):
            raise CannotRunError(f"the root {path} is outside the repository of the working directory")
        return next(iter(within))


class FollowedCluster(NamedTuple):
    cluster: Cluster
    target: Target
    followed: Followed
    states: ClusterStates
    work: Tree
    base: Tree | None
    old_clusters: list[Cluster]
    """Those of the base, where they may differ from today's."""


def followed_clusters(
    job: Job, cleanup: ExitStack, snapshots: Snapshots, failures: list[str]
) -> Iterator[FollowedCluster]:
    show_progress("Looking through the repository")
    repository = Repository(cleanup, untracked=not job.tracked_only)
    clusters = repository.clusters(job.clusters)
    if not clusters:
        raise CannotRunError(NOTHING_TO_REHEARSE)
    names = [cluster.name for cluster, _ in clusters]
    for name in job.selected:
        if not any(is_within(name, one) for one in names):
            raise CannotRunError(f"there is no target or cluster {name!r}{did_you_mean(name, names)}")
    clusters = [
        one for one in clusters if not job.selected or any(is_within(it, one[0].name) for it in job.selected)
    ]
    _refuse_one_state_for_many(clusters)
    for cluster, target in clusters:
        since = target.state.base or (job.default_base if target.state.only_changed else None)
        work, base = repository.revision(target), repository.revision(target, since) if since else None
        try:
            states = ClusterStates(target, snapshots)
            followed = follow(cluster, work, base, states.known, use_cache=not target.input.no_cache)
        except CannotRunError as error:
            failures.append(f"cluster {cluster.name}: {error}")
        else:
            yield FollowedCluster(
                cluster,
                target,
                followed,
                states,
                work.tree,
                base.tree if base else None,
                base.clusters if base and base.has_other_declarations else [],
            )


def name_of(cluster: str, key: Key) -> str:
    if key.id.group_kind == ROOT:
        return cluster
    return "/".join(filter(None, (cluster, key.home, key.id.kind, key.id.namespace, key.id.name)))


def is_within(name: str, wider: str) -> bool:
    return f"{name}/".startswith(f"{wider}/")


def _refuse_one_state_for_many(clusters: list[tuple[Cluster, Target]]) -> None:
    from kube_rehearse.cluster.kubectl import has_kubeconfig

    unnamed = [cluster.name for cluster, target in clusters if not target.name]
    state = clusters[0][1].state
    if (
        len(unnamed) > 1
        and not (state.base or state.offline)
        and (state.snapshot or has_kubeconfig(state.connection))
    ):
        raise CannotRunError(
            f"this repository has the clusters {some(unnamed)}, and one state cannot stand for all: "
            "choose one with --target, give --base, or give each its context in the config file"
        )
