"""Rehearses targets and collects the report."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from kube_rehearse.engine.inputs import load_application, load_input
from kube_rehearse.engine.job import Job
from kube_rehearse.engine.judging import Judge
from kube_rehearse.engine.omissions import input_location, place_omissions, unread_objects
from kube_rehearse.engine.registry import applier_named
from kube_rehearse.engine.replaying import replay
from kube_rehearse.engine.rollback import refused_in_rollback
from kube_rehearse.engine.stacking import on_top_of
from kube_rehearse.engine.states import Snapshots, StateSource, open_state
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.policy import Policy
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Report
from kube_rehearse.model.rules import Rule
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions, Target
from kube_rehearse.model.values import Json
from kube_rehearse.progress import show_progress


class Readers(NamedTuple):
    """Where a rehearsal gets its state and its manifests. `fix` gives it edited text."""

    open_state: Callable[[Target, Json | None], StateSource] = open_state
    load_input: Callable[[InputOptions, ApplyOptions, Json | None, ClusterState], Input] = load_input


_FROM_THE_SOURCE = Readers()


def rehearse_target(
    target: Target,
    earlier: dict[str, Rehearsal] | None = None,
    *,
    track_fields: bool = False,
    readers: Readers = _FROM_THE_SOURCE,
) -> Rehearsal:
    """`earlier` holds the targets that are applied before this one, in order."""
    applier_named(target.apply.applier)
    application = load_application(target.input, target.apply)
    show_progress("Reading the cluster state")
    source = readers.open_state(target, application)
    show_progress("Reading the manifests")
    loaded = readers.load_input(target.input, target.apply, application, source.outline)
    # A controller prunes all that an application had, once its source is empty.
    if not (loaded.manifests or loaded.first_error or loaded.omissions or application):
        raise CannotRunError("the input holds no Kubernetes objects")
    state = source.outline
    if source.complete_for:
        show_progress("Reading the cluster")
        state = source.complete_for([manifest.body for manifest in loaded.manifests])
    if earlier:
        state = on_top_of(state, earlier.values())
    show_progress(f"Replaying {len(loaded.manifests):,} objects")
    rehearsal = replay(loaded, target.apply, state, application, track_fields=track_fields)
    rehearsal.earlier = earlier or {}
    rehearsal.previous = source.previous
    rehearsal.rollback = refused_in_rollback(rehearsal)
    rehearsal.omissions += source.omissions or unread_objects(rehearsal)
    place_omissions(rehearsal, input_location(target.input))
    if state.basis is Basis.LIVE:
        from kube_rehearse.cluster.kubectl import cluster_flags

        rehearsal.cluster_flags = cluster_flags(target.state.connection)
    return rehearsal


def run(
    targets: Sequence[Target],
    rules: dict[str, Rule],
    policy: Policy | None = None,
    *,
    unreported: Collection[str] = (),
    readers: Readers | None = None,
) -> Report:
    return run_job(Job(list(targets), frozenset(unreported)), rules, policy, readers=readers)


def run_job(
    job: Job,
    rules: dict[str, Rule],
    policy: Policy | None = None,
    *,
    track_fields: bool = False,
    readers: Readers | None = None,
) -> Report:
    """Each target must follow those that it comes after."""
    snapshots: Snapshots = {}
    readers = readers or Readers(partial(open_state, snapshots=snapshots))
    judge = Judge(rules, policy or Policy())
    done: dict[str | None, Rehearsal] = {}
    for target in job.targets:
        try:
            done[target.name] = rehearse_target(
                target, _earlier(target, done), track_fields=track_fields, readers=readers
            )
        except CannotRunError as error:
            if target.name is None:
                raise
            judge.report.failures.append(f"target {target.name}: {error}")
            continue
        if target.name not in job.unreported:
            judge.add(target.name, done[target.name])
    if not job.clusters:
        return judge.close(skipped_some=False)
    from kube_rehearse.engine.clusters import rehearse_clusters

    return judge.close(skipped_some=rehearse_clusters(job, judge, snapshots, track_fields=track_fields))


def _earlier(target: Target, done: dict[str | None, Rehearsal]) -> dict[str, Rehearsal]:
    earlier: dict[str, Rehearsal] = {}
    for name in target.after:
        if name not in done:
            raise CannotRunError(f"it comes after {name}, which could not be rehearsed")
        earlier |= {**done[name].earlier, name: done[name]}
    return earlier
