"""Gets the cluster state that a target is compared with."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.engine.inputs import load_application, load_crds, load_input
from kube_rehearse.engine.replaying import replay
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import Target
from kube_rehearse.model.values import Json
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request


class StateSource(NamedTuple):
    """A state comes in two parts, as a chart needs the first and decides what the second must hold."""

    outline: ClusterState
    """At least the server's version and APIs."""
    complete_for: Callable[[list[Json]], ClusterState] | None = None
    previous: Input | None = None
    """The revision that the state was made from."""
    doubt: str = ""
    """What the state should show and does not."""


def open_state(target: Target, application: Json | None) -> StateSource:
    options = target.state
    if options.snapshot:
        from kube_rehearse.cluster.snapshots import read_state

        return StateSource(
            _as_told(read_state(options.snapshot, assume_complete=options.assume_complete), target)
        )
    if options.base:
        return _base_state(target, options.base)
    if options.offline:
        return StateSource(_as_told(ClusterState(Basis.OFFLINE, "no cluster (offline)"), target))
    return _live_state(target, application)


def _live_state(target: Target, application: Json | None) -> StateSource:
    from kube_rehearse.cluster.kubectl import has_kubeconfig

    if not has_kubeconfig(target.state.connection):
        return StateSource(
            _as_told(ClusterState(Basis.OFFLINE, "no cluster (offline: no kubeconfig)"), target)
        )

    from kube_rehearse.cluster.live import connect

    live = connect(target.state.connection)

    def read(bodies: list[Json]) -> ClusterState:
        return _as_told(live.read_for(bodies, target.apply, application), target)

    # A chart also renders differently for an upgrade, which the release's records show.
    return StateSource(read([]) if target.input.chart else _as_told(live.discover(), target), read)


def _base_state(target: Target, base: str) -> StateSource:
    """The cluster that applying the old revision would have left, had everything gone well."""
    from kube_rehearse.cluster.base import base_input

    state = _as_told(ClusterState(Basis.BASE, f"base {base}", releases_known=True), target)
    with base_input(base, target.input) as options:
        if not options.is_given:
            return StateSource(state)
        try:
            application = load_application(options, target.apply)
            old = load_input(options, target.apply, application, state)
        except CannotRunError:  # the change in hand may be the one that mends it
            return StateSource(state, doubt="what the base holds, as it does not render")
    converged = replay(old, target.apply, state, application, accepts_all=True).after
    doubt = "part of what the base holds, as it has a file that cannot be read" if old.first_error else ""
    return StateSource(converged, previous=old, doubt=doubt)


def _as_told(state: ClusterState, target: Target) -> ClusterState:
    """Add what the command line says of the cluster."""
    state = replace(state, version=target.state.kube_version or state.version)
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
