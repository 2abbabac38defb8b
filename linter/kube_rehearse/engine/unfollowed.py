"""What a change touches that belongs to no followed application."""

import os
from collections.abc import Iterator

from kube_rehearse.engine.followed_clusters import FollowedCluster
from kube_rehearse.engine.job import Job
from kube_rehearse.engine.judging import Judge
from kube_rehearse.following.affected import may_hide_applications, unread_changes
from kube_rehearse.following.rendering import has_failed, objects_of
from kube_rehearse.following.seeds import ROOT
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Location
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input, Omission
from kube_rehearse.model.targets import ApplyOptions


def note_unfollowed(runs: list[FollowedCluster], job: Job, judge: Judge) -> None:
    """Only where all of the repository was asked for."""
    is_by_root = any(target.input.roots and not target.name for target in job.clusters)
    if runs and not (job.selected or job.targets or is_by_root):
        _note_deleted_clusters(runs, judge)
        _note_unread_changes(runs, judge)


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
        judge.report.unread_changes = len(files)
        if doubt := next((doubt for run in runs for doubt in _doubts(run)), None):
            cause = f"{some(files)} may belong to an application that was not found, as {doubt.cause}"
            place = Location(os.path.normpath(first.work.top / files[0]))
            rehearsal.omissions.append(Omission(cause, doubt.remedy, place))
        judge.add(first.cluster.name, rehearsal)


def _doubts(run: FollowedCluster) -> Iterator[Omission]:
    """Why the cluster may have applications that were not found."""
    doubtful = list(filter(may_hide_applications, run.followed.new.nodes.values()))
    for node, rendered in run.followed.descriptions.render(doubtful).items():
        if has_failed(rendered) or not objects_of(rendered).manifests:
            remedy = "mend it, or give what it lacks; --offline shows why it fails"
            yield Omission(f"{node.key.id} does not render", remedy)
    for root in run.cluster.roots:
        folder = run.work.top / root
        if (folder / "Chart.yaml").is_file() and any(folder.glob("values?*.y*ml")):
            remedy = "write an Application with its valueFiles to a file, and give that as --root"
            yield Omission(f"the chart {root} was rendered with none of its other values files", remedy)


def _without_steps(run: FollowedCluster) -> Rehearsal:
    return Rehearsal(Input(), ApplyOptions(), run.states.outline, run.states.outline, [])
