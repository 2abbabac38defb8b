"""Runs one of kubectl's appliers on plain objects, with no files."""

from kube_rehearse.engine.replaying import replay
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions


def state_of(*objects, basis=Basis.SNAPSHOT, complete=True):
    state = ClusterState(basis, complete=complete, version=(1, 34))
    for body in objects:
        state.put(id_of(body), body)
    return state


def applied(state, *bodies, **options):
    loaded = Input([Manifest(body, None) for body in bodies])
    return replay(loaded, ApplyOptions(**options), state, track_fields=True)
