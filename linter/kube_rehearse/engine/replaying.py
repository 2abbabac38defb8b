"""Replays one apply on one state."""

from dataclasses import replace

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.unrendered import note_unrendered
from kube_rehearse.engine.registry import applier_named
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json
from kube_rehearse.server.api import ApiServer


def replay(
    loaded: Input,
    options: ApplyOptions,
    state: ClusterState,
    application: Json | None = None,
    *,
    accepts_all: bool = False,
    track_fields: bool = False,
    follows: bool = False,
) -> Rehearsal:
    """See ApiServer for `accepts_all` and `track_fields`.

    `follows` says that the applications among the objects are rehearsed too.
    """
    if options.validate == "ignore" or options.profile.application_kind:
        loaded = replace(loaded, problems=[one for one in loaded.problems if not one.only_if_validated])
    bodies = [manifest.body for manifest in loaded.manifests]
    server = ApiServer(state, bodies, accepts_all=accepts_all, track_fields=track_fields)
    run = Replay(server, loaded, options, application, follows=follows)
    applier_named(options.applier).replay(run)
    if not follows:
        note_unrendered(run)
    return _rehearsal_of(run, state)


def replay_removal(options: ApplyOptions, state: ClusterState, application: Json) -> Rehearsal:
    """What the application's finalizer does."""
    run = Replay(ApiServer(state), Input(), options, application)
    if remove := applier_named(options.applier).remove:
        remove(run)
    return _rehearsal_of(run, state)


def _rehearsal_of(run: Replay, before: ClusterState) -> Rehearsal:
    unchecked = {**run.input.unchecked, **run.server.unchecked}
    omissions = [*run.input.omissions, *run.omissions]
    return Rehearsal(
        run.input, run.options, before, run.server.state, run.steps, run.refusals, unchecked, omissions
    )
