"""Rehearses the clusters of a Flux or Argo CD repository."""

import os
from contextlib import ExitStack

from kube_rehearse.engine.cluster_replay import ClusterReplay, Replayed
from kube_rehearse.engine.cluster_selection import select
from kube_rehearse.engine.followed_clusters import FollowedCluster, followed_clusters, name_of
from kube_rehearse.engine.job import Job
from kube_rehearse.engine.judging import Judge
from kube_rehearse.engine.states import Snapshots
from kube_rehearse.engine.unfollowed import note_unfollowed
from kube_rehearse.following.affected import waits_for_version
from kube_rehearse.following.graph import Graph, Node
from kube_rehearse.following.places import cause_of, place_of
from kube_rehearse.following.stalls import stalls_in
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.report import Coverage
from kube_rehearse.model.state import Basis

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
        note_unfollowed(runs, job, judge)
    judge.report.coverage = coverage = Coverage(*map(sum, zip((0, 0, 0), *coverages, strict=True)))
    return coverage.rehearsed < coverage.applications


def _rehearse(run: FollowedCluster, job: Job, judge: Judge, track_fields: bool) -> Coverage:
    new, old = run.followed.new, run.followed.old
    stalls = {node.key: its for node, its in stalls_in(new, old).items()} if old else {}
    selection = select(run, job.selected, set(stalls))
    run.states.choose_destination(selection.asked)
    replayed = ClusterReplay(run.followed, run.states, run.base, track_fields=track_fields).rehearse(
        selection.replayed
    )
    asked = {node.key for node in selection.asked}
    deploying = {node.key for node in selection.asked if node.deploys and node.key in new.nodes}
    # Against a cluster, a deleted application is in neither graph.
    done = [one for one in replayed if one.key in asked or one.removed_by in asked]
    for one in done[:1]:
        one.rehearsal.omissions += run.states.omissions
    asks_no_comparison = run.target.state.offline and not run.target.input.allow_remote
    for one in done:
        one.rehearsal.refusals += stalls.get(one.key, ())
        if asks_no_comparison or not (one.removed_by or one.key in selection.affected):
            _demote_omissions(one)
        if one.removed_by or one.key in deploying or one.rehearsal.omissions or one.rehearsal.input.problems:
            _judge(run, one, judge)
    removed = [one for one in done if one.removed_by]
    affected = removed + [one for one in done if one.key in deploying and one.key in selection.affected]
    return Coverage(len(deploying) + len(removed), len(affected), sum(one.is_rehearsed for one in affected))


def _demote_omissions(one: Replayed) -> None:
    """Where the user did not ask to have it compared, that it was not is a lesser gap."""
    rehearsal = one.rehearsal
    for omission in rehearsal.omissions:
        rehearsal.unchecked.setdefault(omission.cause, []).append(one.key.id)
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
