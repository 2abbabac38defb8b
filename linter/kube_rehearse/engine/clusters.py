"""Rehearses the clusters of a Flux or Argo CD repository."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from kube_rehearse.config.document import did_you_mean
from kube_rehearse.engine.cluster_replay import ClusterReplay, Replayed
from kube_rehearse.engine.cluster_states import ClusterStates
from kube_rehearse.engine.job import NOTHING_TO_REHEARSE, Job
from kube_rehearse.engine.judging import Judge
from kube_rehearse.engine.states import Snapshots
from kube_rehearse.following.affected import affected_in, unread_changes
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.places import cause_of, place_of
from kube_rehearse.following.revision import Followed, Revision, base_revision, follow, work_revision
from kube_rehearse.following.roots import Cluster, named
from kube_rehearse.following.seeds import ROOT
from kube_rehearse.following.stalls import stalls_in
from kube_rehearse.following.trees import Tree, work_tree
from kube_rehearse.model.display import some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Coverage
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import Basis
from kube_rehearse.model.targets import ApplyOptions, Target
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


class _Run(NamedTuple):
    cluster: Cluster
    target: Target
    followed: Followed
    states: ClusterStates
    work: Tree
    base: Tree | None


def rehearse_clusters(job: Job, judge: Judge, snapshots: Snapshots, *, track_fields: bool = False) -> bool:
    """Adds each application's result to the report. Says whether any application was skipped."""
    coverages = []
    with ExitStack() as cleanup:
        runs = list(followed_clusters(job, cleanup, snapshots, judge.report.failures))
        for run in runs:
            try:
                coverages.append(_rehearse(run, job, judge, track_fields))
            except CannotRunError as error:
                judge.report.failures.append(f"cluster {run.cluster.name}: {error}")
        if runs and not job.selected and not job.targets:
            _note_unread_changes(runs, judge)
    judge.report.coverage = coverage = Coverage(*map(sum, zip((0, 0, 0), *coverages, strict=True)))
    return coverage.rehearsed < coverage.applications


def followed_clusters(
    job: Job, cleanup: ExitStack, snapshots: Snapshots, failures: list[str]
) -> Iterator[_Run]:
    show_progress("Looking through the repository")
    repository = Repository(cleanup, untracked=not job.tracked_only)
    clusters = repository.clusters(job.clusters)
    if not clusters:
        raise CannotRunError(NOTHING_TO_REHEARSE)
    names = [cluster.name for cluster, _ in clusters]
    for name in job.selected:
        if not any(_is_within(name, one) for one in names):
            raise CannotRunError(f"there is no target or cluster {name!r}{did_you_mean(name, names)}")
    clusters = [
        one for one in clusters if not job.selected or any(_is_within(it, one[0].name) for it in job.selected)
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
            yield _Run(cluster, target, followed, states, work.tree, base.tree if base else None)


def name_of(cluster: str, key: Key) -> str:
    if key.id.group_kind == ROOT:
        return cluster
    return "/".join(filter(None, (cluster, key.home, key.id.kind, key.id.namespace, key.id.name)))


def _is_within(name: str, wider: str) -> bool:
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


def _rehearse(run: _Run, job: Job, judge: Judge, track_fields: bool) -> Coverage:
    new, old = run.followed.new, run.followed.old
    affected = affected_in(new, old, run.base.changed) if old and run.base else list(new.nodes.values())
    stalls = stalls_in(new, old) if old else {}
    is_affected = {node.key for node in (*affected, *stalls)}
    every = run.target.state.only_changed is False

    def is_selected(key: Key) -> bool:
        return not job.selected or any(
            _is_within(name_of(run.cluster.name, key), name) for name in job.selected
        )

    _refuse_unknown_selection(run, job)
    # A deleted application is reported by way of the parent that deletes it.
    gone = [node for key, node in old.nodes.items() if key not in new.nodes] if old else []
    selected = [node for node in (*new.nodes.values(), *gone) if is_selected(node.key)]
    needed = {above.key for node in selected for above in node.lineage()}
    needed &= set(new.nodes) if every else is_affected | {one.parent.key for one in gone if one.parent}
    destinations = {node.destination for node in selected if node.deploys}
    run.states.own_destination = destinations.pop() if len(destinations) == 1 else ""
    replay = ClusterReplay(run.followed, run.states, track_fields=track_fields)
    done = [
        one
        for one in replay.rehearse([node for key, node in new.nodes.items() if key in needed])
        if is_selected(one.key)
    ]
    if run.states.omissions and done:
        done[0].rehearsal.omissions += run.states.omissions
    for one in done:
        node = new.nodes.get(one.key)
        one.rehearsal.refusals += stalls.get(node, ()) if node else ()
        asks_no_comparison = run.target.state.offline and not run.target.input.allow_remote
        if asks_no_comparison or (node and one.key not in is_affected):
            _demote_omissions(one)
        if (
            one.removed_by
            or (node and node.deploys)
            or one.rehearsal.omissions
            or one.rehearsal.input.problems
        ):
            _judge(run, one, judge)
    deploying = {node.key for node in selected if node.deploys and node.key in new.nodes}
    counted = [one for one in done if one.removed_by or one.key in deploying & is_affected] if done else []
    removed = sum(one.removed_by is not None for one in done)
    return Coverage(len(deploying) + removed, len(counted), sum(one.is_rehearsed for one in counted))


def _refuse_unknown_selection(run: _Run, job: Job) -> None:
    graphs = (run.followed.new, run.followed.old or Graph())
    asked = [name for name in job.selected if name != run.cluster.name and _is_within(name, run.cluster.name)]
    names = {name_of(run.cluster.name, key) for graph in graphs for key in graph.nodes} if asked else set()
    for name in asked:
        if not any(_is_within(one, name) for one in names):
            raise CannotRunError(f"it has no application {name!r}{did_you_mean(name, names)}")


def _demote_omissions(one: Replayed) -> None:
    """Where the user did not ask to have it compared, that it was not is a lesser gap."""
    rehearsal = one.rehearsal
    for omission in rehearsal.omissions:
        rehearsal.unchecked.setdefault(omission.cause, [])
    rehearsal.omissions = []


def _judge(run: _Run, one: Replayed, judge: Judge) -> None:
    new, old = run.followed.new, run.followed.old or Graph()
    node, was = new.nodes.get(one.key), old.nodes.get(one.key)
    here = node or _nearest_kept(one, was, new)
    place = (
        partial(place_of, here, was if node else old.nodes.get(here.key), run.work, run.base)
        if here
        else lambda: None
    )
    if one.rehearsal.before.basis is Basis.LIVE:
        from kube_rehearse.cluster.kubectl import cluster_flags

        one.rehearsal.cluster_flags = cluster_flags(run.target.state.connection)

    def placed(finding: Finding) -> Finding:
        if any(run.work.holds(location.file) for location in finding.locations) or not (found := place()):
            return finding
        # A temporary copy is gone by the time anyone reads the report.
        lasting = (location for location in finding.locations if not os.path.isabs(location.file))  # noqa: PTH117
        return finding._replace(locations=(found, *lasting))

    judge.add(name_of(run.cluster.name, one.key), one.rehearsal, cause_of(node, was) if node else "", placed)


def _nearest_kept(one: Replayed, was: Node | None, new: Graph) -> Node | None:
    keys = (one.removed_by, *(above.key for above in (was.lineage() if was else ())))
    return next((new.nodes[key] for key in keys if key in new.nodes), next(iter(new.nodes.values()), None))


def _note_unread_changes(runs: list[_Run], judge: Judge) -> None:
    first = runs[0]
    if first.base is None or any(run.base is not first.base or run.target.input.roots for run in runs):
        return
    graphs = [graph for run in runs for graph in (run.followed.new, run.followed.old) if graph]
    if files := unread_changes(graphs, first.work, first.base):
        state = first.states.outline
        unchecked: dict[str, list[ObjectId]] = {
            f"changed manifests that no application reads: {some(files)}": []
        }
        judge.add(
            first.cluster.name, Rehearsal(Input(), ApplyOptions(), state, state, [], unchecked=unchecked)
        )
