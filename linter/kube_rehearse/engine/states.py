"""Gets the cluster state that a target is compared with."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from kube_rehearse.engine.inputs import load_application, load_crds, load_input, schema_catalog
from kube_rehearse.engine.replaying import replay
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.rehearsal import PreviousRevision
from kube_rehearse.model.sources import Input, Omission
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import InputOptions, Target
from kube_rehearse.model.values import Json
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request

if TYPE_CHECKING:
    from kube_rehearse.cluster.live import Live

Snapshots = dict[tuple[str, bool], ClusterState]
"""Those that a run has read already, as many targets may name one."""


class StateSource(NamedTuple):
    """A state comes in two parts, as a chart needs the first and decides what the second must hold."""

    outline: ClusterState
    """At least the server's version and APIs."""
    complete_for: Callable[[list[Json]], ClusterState] | None = None
    previous: PreviousRevision | None = None
    """The revision that the state was made from."""
    omissions: tuple[Omission, ...] = ()
    """What the state should show and does not."""
    live: "Live | None" = None


def open_state(target: Target, application: Json | None, snapshots: Snapshots | None = None) -> StateSource:
    options = target.state
    if options.snapshot:
        snapshots = {} if snapshots is None else snapshots
        return StateSource(as_told(_snapshot(options.snapshot, options.assume_complete, snapshots), target))
    if options.base:
        return _base_state(target, options.base)
    if options.offline:
        return StateSource(as_told(ClusterState(Basis.OFFLINE, "no cluster (offline)"), target))
    return _live_state(target, application)


def _snapshot(path: str, assume_complete: bool, read: Snapshots) -> ClusterState:
    from kube_rehearse.cluster.snapshots import read_state

    key = os.path.realpath(path), assume_complete
    if key not in read:
        read[key] = read_state(path, assume_complete=assume_complete)
    return read[key]


def _live_state(target: Target, application: Json | None) -> StateSource:
    from kube_rehearse.cluster.kubectl import has_kubeconfig, missing_kubeconfig

    if not has_kubeconfig(target.state.connection):
        state = as_told(ClusterState(Basis.OFFLINE, "no cluster (offline: no kubeconfig)"), target)
        return StateSource(state, omissions=tuple(filter(None, [missing_kubeconfig()])))

    from kube_rehearse.cluster.live import connect

    live = connect(target.state.connection)

    def read(bodies: list[Json]) -> ClusterState:
        return as_told(live.read_for(bodies, target.apply, application), target)

    # A chart also renders differently for an upgrade, which the release's records show.
    return StateSource(read([]) if target.input.chart else as_told(live.discover(), target), read, live=live)


def _base_state(target: Target, base: str) -> StateSource:
    """The cluster that applying the old revision would have left, had everything gone well."""
    from kube_rehearse.cluster.base import base_input, without_history

    state = as_told(ClusterState(Basis.BASE, f"base {base}", releases_known=True), target)
    with base_input(base, target.input) as options:
        if not options.is_given:
            return StateSource(state, previous=PreviousRevision(Input()))
        try:
            application = load_application(options, target.apply)
            old = load_input(options, target.apply, application, state)
        except CannotRunError as error:  # the change in hand may be the one that mends it
            return StateSource(unknown(state), omissions=(_unread_base(target, base, str(error), options),))
    converged = replay(old, target.apply, state, application, accepts_all=True).after
    previous = PreviousRevision(old, application)
    if problem := old.first_error:
        omission = _unread_base(target, base, str(problem), options, in_part=bool(old.manifests))
        return StateSource(converged if old.manifests else unknown(state), None, previous, (omission,))
    omissions = (
        *(one._replace(location=None) for one in old.omissions),
        *without_history(target.input, options),
    )
    return StateSource(converged, None, previous, omissions)


def unknown(state: ClusterState) -> ClusterState:
    """For a base that cannot be had: an object that the state lacks is then unknown, and not new."""
    return replace(state, basis=Basis.OFFLINE, releases_known=False)


def _unread_base(
    target: Target, base: str, reason: str, old: InputOptions, *, in_part: bool = False
) -> Omission:
    for copied, own in zip(_paths(old), _paths(target.input), strict=False):
        reason = reason.replace(copied, own)
    what = "only part of the input was" if in_part else "nothing was"
    return Omission(
        f"{what} compared, as the base {base} does not render: {reason}",
        "compare with a revision that renders, with a folder that holds one (--base DIR), or with the "
        "cluster. A chart's old dependencies can come from --chart-archives or --allow-remote",
    )


def _paths(options: InputOptions) -> list[str]:
    return [path for path in (options.chart, options.kustomize, *options.files) if path]


def as_told(state: ClusterState, target: Target) -> ClusterState:
    """Add what the command line says of the cluster."""
    state = replace(
        state, version=target.state.kube_version or state.version, schema_catalog=schema_catalog(target.input)
    )
    return with_crds(state, load_crds(target.input))


def with_crds(state: ClusterState, crds: list[Json]) -> ClusterState:
    """The state with each of these installed, unless it has its own."""
    if not crds:
        return state
    server = ApiServer(state, accepts_all=True)
    for crd in crds:
        resource = server.catalog.map(crd["apiVersion"], crd["kind"]).resource
        if resource and state.get(id_of(crd)) is None:
            server.create(Request(resource, id_of(crd), crd, "unknown"), crd)
    return server.state
