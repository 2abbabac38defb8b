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
) -> Rehearsal:
    """See ApiServer for `accepts_all` and `track_fields`."""
    if options.validate == "ignore" or options.profile.application_kind:
        loaded = replace(loaded, problems=[one for one in loaded.problems if not one.only_if_validated])
    bodies = [manifest.body for manifest in loaded.manifests]
    server = ApiServer(state, bodies, accepts_all=accepts_all, track_fields=track_fields)
    run = Replay(server, loaded, options, application)
    applier_named(options.applier).replay(run)
    note_unrendered(run)
    unchecked = {**loaded.unchecked, **server.unchecked}
    omissions = [*loaded.omissions, *run.omissions]
    return Rehearsal(loaded, options, state, server.state, run.steps, run.refusals, unchecked, omissions)
