"""A live cluster, read through kubectl."""

import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from kube_rehearse.cluster.client import Client
from kube_rehearse.cluster.discovery import Discovery, discover
from kube_rehearse.cluster.kubectl import Connection, Kubectl, find_kubectl, has_kubeconfig
from kube_rehearse.cluster.needs import rounds_of_reads
from kube_rehearse.cluster.queries import Query
from kube_rehearse.cluster.reader import Reader
from kube_rehearse.cluster.removals import tiller_records
from kube_rehearse.cluster.transport import open_transport
from kube_rehearse.cluster.whole_cluster import read_everything
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import group_of
from kube_rehearse.model.state import ANY_KIND, Basis, ClusterState, Scope
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json

__all__ = ["Apply", "Live", "connect", "has_kubeconfig"]


class Apply(NamedTuple):
    bodies: list[Json]
    options: ApplyOptions
    application: Json | None = None
    """The Application, Kustomization or HelmRelease that governs it."""


def connect(connection: Connection) -> "Live":
    return Live(find_kubectl(connection))


class Live:
    """`discover` leaves kubectl running for the read that follows, so that a user logs in once."""

    def __init__(self, kubectl: Kubectl) -> None:
        self._kubectl = kubectl
        self._context = kubectl.context()
        self._client: Client | None = None
        self._discovery: Discovery | None = None
        self._running = ExitStack()
        self._looking_up = threading.Lock()
        self._looked_up: dict[tuple[str, str, str, str], Json | None] = {}
        weakref.finalize(self, self._running.close)

    def discover(self) -> ClusterState:
        """The server's version and APIs, and no objects."""
        with self._reading(keep_open=True) as reader:
            return reader.state

    def read_for(
        self, bodies: list[Json], apply: ApplyOptions, application: Json | None = None
    ) -> ClusterState:
        return self.read_for_all([Apply(bodies, apply, application)])

    def read_for_all(self, applies: Iterable[Apply]) -> ClusterState:
        """One state for many applies. Their reads are combined, so requests do not grow with them."""
        with self._reading() as reader:
            for one_round in zip(*(rounds_of_reads(reader, *apply) for apply in applies), strict=True):
                reader.read(query for queries in one_round for query in queries)
            return reader.state

    def lookup(self, api_version: str, kind: str, namespace: str, name: str) -> Json | None:
        """As Helm's `lookup`: an object, a List if no name is given, or `{}`. None if it cannot be read."""
        key = (api_version, kind, namespace, name)
        with self._looking_up:
            if key not in self._looked_up:
                with self._reading(keep_open=True) as reader:
                    self._looked_up[key] = _look_up(reader, *key)
            return self._looked_up[key]

    def read_all(self, namespaces: Sequence[str] = ()) -> ClusterState:
        with self._reading() as reader:
            read_everything(reader, namespaces)
            return reader.state

    def read_tiller_records(self, release: str) -> list[Json]:
        """The ConfigMaps and Secrets as the server gives them, not masked."""
        with self._reading() as reader:
            reader.read(tiller_records(reader, release, self._context.namespace))
            records = [body for objects in reader.state.kinds.values() for body in objects.values()]
            if not records and reader.state.gaps:
                raise CannotRunError(next(iter(reader.state.gaps.values())))
            return records

    @contextmanager
    def _reading(self, *, keep_open: bool = False) -> Iterator[Reader]:
        try:
            if self._client is None:
                transport = self._running.enter_context(open_transport(self._kubectl))
                self._client = Client(transport, self._kubectl.timeout)
                self._running.callback(self._client.stop)
            self._discovery = self._discovery or discover(self._client)
            yield Reader(self._client, self._discovery, self._outline(self._discovery))
        except BaseException as error:
            self._close()
            if isinstance(error, CannotRunError):
                raise CannotRunError(f"cannot read {self._context.label}: {error}") from None
            raise
        if not keep_open:
            self._close()

    def _close(self) -> None:
        self._running.close()
        self._client = None

    def _outline(self, discovery: Discovery) -> ClusterState:
        down = {Scope(group_of(it), ANY_KIND): f"the API {it} does not answer" for it in discovery.down}
        return ClusterState(
            Basis.LIVE,
            self._context.label,
            gaps=down,
            version=discovery.version,
            served=discovery.served,
            default_namespace=self._context.namespace,
            lookup=self.lookup,
        )


def _look_up(reader: Reader, api_version: str, kind: str, namespace: str, name: str) -> Json | None:
    resource = reader.discovery.served.get((api_version, kind))
    if resource is None:
        return None if api_version in reader.discovery.down else {}
    query = Query(resource, (resource.namespaced and namespace) or None, name or None)
    reader.read([query])
    if not reader.state.covers(query.scope):
        return None
    found = list(reader.state.of_kind(resource.group_kind).values())
    return (
        next(iter(found), {}) if name else {"apiVersion": api_version, "kind": f"{kind}List", "items": found}
    )
