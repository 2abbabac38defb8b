"""Reads a whole cluster, or whole namespaces, for a snapshot that any later apply can use."""

from collections.abc import Sequence

from kube_rehearse.cluster.needs import backends
from kube_rehearse.cluster.reader import Reader
from kube_rehearse.cluster.releases import find_releases
from kube_rehearse.cluster.removals import tiller_records
from kube_rehearse.cluster.transient import is_spawned, is_volatile_kind
from kube_rehearse.model.objects import API_SERVICE, CRD, SECRET
from kube_rehearse.model.state import Scope

_LEFT_OUT = "snapshots leave this kind out, as it changes by itself; name the manifests with -f to include it"
_UNLISTABLE = "this kind cannot be listed"
BY_DESIGN = (_LEFT_OUT, _UNLISTABLE)
"""The gaps that every snapshot has."""


def read_everything(reader: Reader, namespaces: Sequence[str]) -> None:
    """Cluster-scoped objects are read in either case. No namespaces means all."""
    state, discovery = reader.state, reader.discovery
    places: Sequence[str | None] = namespaces or [None]
    # These two first, as they explain why a read of another kind fails.
    reader.read([*reader.query(CRD), *reader.query(API_SERVICE)])
    kinds = sorted(kind for kind in discovery.readable if not is_volatile_kind(kind))
    reader.read(query for kind in kinds for place in places for query in reader.query(kind, place))
    if namespaces:
        reader.read([*backends(reader), *tiller_records(reader, None, namespaces[0])])
    for kind in discovery.versions.keys() - kinds:
        state.gaps[Scope(*kind)] = _LEFT_OUT if kind in discovery.readable else _UNLISTABLE
    for objects in state.kinds.values():
        for object_id in [key for key, body in objects.items() if is_spawned(key, body)]:
            state.table.set(object_id, None)
    state.complete = not namespaces
    state.releases = find_releases(state)
    state.releases_known = state.covers(Scope(*SECRET))
