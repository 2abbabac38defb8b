"""Rehearses the clusters of a Flux or Argo CD repository."""

import os
from contextlib import ExitStack

from kube_rehearse.config.document import did_you_mean
from kube_rehearse.engine.cluster_replay import ClusterReplay, Replayed
from kube_rehearse.engine.followed_clusters import FollowedCluster, followed_clusters, is_within, name_of
from kube_rehearse.engine.job import Job
from kube_rehearse.engine.judging import Judge
from kube_rehearse.engine.states import Snapshots
from kube_rehearse.following.affected import affected_in, unread_changes, waits_for_version
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.places import cause_of, place_of
from kube_rehearse.following.seeds import ROOT
from kube_rehearse.following.stalls import stalls_in
from kube_rehearse.model.display import some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Coverage
from kube_rehearse.model.sources import Input, Omission
from kube_rehearse.model.state import Basis
from kube_rehearse.model.targets import ApplyOptions

_AWAITS_VERSION = "when a chart's edits arrive, as Flux takes them only with a new version in Chart.yaml"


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
        if runs and not (
            job.selected or job.targets or (job.clusters[0].input.roots and not job.clusters[0].name)
        ):
            _note_deleted_clusters(runs, judge)
            _note_unread_changes(runs, judge)
    judge.report.coverage = coverage = Coverage(*map(sum, zip((0, 0, 0), *coverages, strict=True)))
    return coverage.rehearsed < coverage.applications


def _rehearse(run: FollowedCluster, job: Job, judge: Judge, track_fields: bool) -> Coverage:
    new, old = run.followed.new, run.followed.old
    affected = affected_in(new, old, run.base.changed) if old and run.base else list(new.nodes.values())
    stalls = stalls_in(new, old) if old else {}
    is_affected = {node.key for node in (*affected, *stalls)}
    every = run.target.state.only_changed is False

    def is_selected(key: Key) -> bool:
        return not job.selected or any(
            is_within(name_of(run.cluster.name, key), name) for name in job.selected
        )

    _refuse_unknown_selection(run, job)
    # A deleted application is reported by way of the parent that deletes it.
    gone = [node for key, node in old.nodes.items() if key not in new.nodes] if old else []
    selected = [node for node in (*new.nodes.values(), *gone) if is_selected(node.key)]
    needed = {above.key for node in selected for above in node.lineage()}
    needed &= set(new.nodes) if every else is_affected | {one.parent.key for one in gone if one.parent}
    run.states.choose_destination(selected)
    replay = ClusterReplay(run.followed, run.states, run.base, track_fields=track_fields)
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


def _refuse_unknown_selection(run: FollowedCluster, job: Job) -> None:
    graphs = (run.followed.new, run.followed.old or Graph())
    asked = [name for name in job.selected if name != run.cluster.name and is_within(name, run.cluster.name)]
    names = {name_of(run.cluster.name, key) for graph in graphs for key in graph.nodes} if asked else set()
    for name in asked:
        if not any(is_within(one, name) for one in names):
            raise CannotRunError(f"it has no application {name!r}{did_you_mean(name, names)}")


def _demote_omissions(one: Replayed) -> None:
    """Where the user did not ask to have it compared, that it was not is a lesser gap."""
    rehearsal = one.rehearsal
    for omission in rehearsal.omissions:
        rehearsal.unchecked.setdefault(omission.cause, [])
    rehearsal.omissions = []


def _judge(run: FollowedCluster, one: Replayed, judge: Judge) -> None:
    new, old = run.followed.new, run.followed.old or Graph()
    node, was = new.nodes.get(one.key), old.nodes.get(one.key)
    here = node or _nearest_kept(one, was, new)
    if node and was and run.base and waits_for_version(node, was, run.base.changed):
        one.rehearsal.unchecked[_AWAITS_VERSION] = [one.key.id]
    if one.rehearsal.before.basis is Basis.LIVE:
        from kube_rehearse.cluster.kubectl import cluster_flags

        one.rehearsal.cluster_flags = cluster_flags(run.target.state.connection)

    def placed(finding: Finding) -> Finding:
        if here is None or any(run.work.holds(location.file) for location in finding.locations):
            return finding
        steps = one.rehearsal.steps_by_object.get(finding.object, []) if finding.object else []
        deleted = (
            one.key.id.name if node is None else next((it.id.name for it in steps if not it.manifest), "")
        )
        if (found := place_of(here, old.nodes.get(here.key), run.work, run.base, deleted)) is None:
            return finding
        # A temporary copy is gone by the time anyone reads the report.
        lasting = (location for location in finding.locations if not os.path.isabs(location.file))  # noqa: PTH117
        return finding._replace(locations=(found, *lasting))

    judge.add(name_of(run.cluster.name, one.key), one.rehearsal, cause_of(node, was) if node else "", placed)


def _nearest_kept(one: Replayed, was: Node | None, new: Graph) -> Node | None:
    keys = (one.removed_by, *(above.key for above in (was.lineage() if was else ())))
    return next((new.nodes[key] for key in keys if key in new.nodes), next(iter(new.nodes.values()), None))


def _note_deleted_clusters(runs: list[FollowedCluster], judge: Judge) -> None:
    """Flux stops at a path that is gone. Whether anyone takes the cluster down is not in the repository."""
    followed = {
        key.id.name
        for run in runs
        if run.followed.old
        for key in run.followed.old.nodes
        if key.id.group_kind == ROOT
    }
    # Where the config file lists the clusters, the others are not the user's concern.
    for cluster in () if runs[0].target.name else runs[0].old_clusters:
        if followed.isdisjoint(cluster.roots):
            cause = f"{some(cluster.roots)} is gone, so what becomes of cluster {cluster.name} is not known"
            remedy = "if the cluster lives on under another root, give it that root in the config file"
            rehearsal = _without_steps(runs[0])
            rehearsal.omissions.append(Omission(cause, remedy))
            judge.add(cluster.name, rehearsal)


def _note_unread_changes(runs: list[FollowedCluster], judge: Judge) -> None:
    first = runs[0]
    graphs = [graph for run in runs for graph in (run.followed.new, run.followed.old) if graph]
    if first.base and (files := unread_changes(graphs, first.work, first.base)):
        rehearsal = _without_steps(first)
        rehearsal.unchecked[f"changed manifests that no application reads: {some(files)}"] = []
        judge.add(first.cluster.name, rehearsal)


def _without_steps(run: FollowedCluster) -> Rehearsal:
    return Rehearsal(Input(), ApplyOptions(), run.states.outline, run.states.outline, [])
