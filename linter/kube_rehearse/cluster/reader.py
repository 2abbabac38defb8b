"""Fills a cluster state from the server, and records exactly what was read and what was not."""

from collections.abc import Iterable

from kube_rehearse.cluster.client import TIMED_OUT, Client, ReadError
from kube_rehearse.cluster.discovery import Discovery
from kube_rehearse.cluster.dumps import checked_id
from kube_rehearse.cluster.queries import Query, combined
from kube_rehearse.cluster.releases import find_releases
from kube_rehearse.model.objects import API_SERVICE, CRD, GroupKind, ObjectId, Resource, group_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig, dig_text
from kube_rehearse.progress import show_progress
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

_BUILTIN = frozenset((group_of(api_version), kind) for api_version, kind in BUILTIN_KINDS)
_NO_ANSWER = (TIMED_OUT, 429, 504)


class Reader:
    def __init__(self, client: Client, discovery: Discovery, state: ClusterState) -> None:
        self.discovery, self.state = discovery, state
        self._client = client
        self._objects = 0
        self._decoded_at, self._releases_are_known = -1, True
        self._asked: set[tuple[Resource, Scope, str]] = set()

    def query(
        self, kind: GroupKind, namespace: str | None = None, name: str | None = None, selector: str = ""
    ) -> list[Query]:
        """A read in any version. None is needed for a kind that is not served."""
        if kind not in self.discovery.versions:
            if not any(group_of(api_version) == kind[0] for api_version in self.discovery.down):
                self.state.covered.add(Scope(*kind))
            return []
        resource = self.discovery.versions[kind][0]
        return [Query(resource, namespace if resource.namespaced else None, name, selector)]

    def query_as_applied(self, api_version: str, object_id: ObjectId) -> list[Query]:
        """The read with which an apply of this object begins."""
        kind = object_id.group_kind
        if api_version in self.discovery.down:
            self.state.failures[Scope(*kind)] = _aggregation_failure(api_version)
            return []
        for resource in self.discovery.versions.get(kind, ()):
            if resource.api_version == api_version:
                namespace = object_id.namespace if resource.namespaced else None
                return [Query(resource, namespace, object_id.name, as_applied=True)]
        return self.query(kind, object_id.namespace, object_id.name)

    def crd_id(self, kind: GroupKind) -> ObjectId | None:
        """The CRD that would define a kind which is served and not built in."""
        if kind in _BUILTIN or kind not in self.discovery.versions:
            return None
        return ObjectId(*CRD, None, f"{self.discovery.versions[kind][0].plural}.{kind[0]}")

    def read(self, queries: Iterable[Query]) -> None:
        pending = combined(query for query in queries if self._is_new(query))
        while pending:
            results = list(zip(pending, self._client.each(self._fetch, pending), strict=True))
            # Results first: a failure may only be understood with a CRD that came beside it.
            for query, result in results:
                if not isinstance(result, ReadError):
                    self._store(query, result)
            pending = [
                retry
                for query, result in results
                if isinstance(result, ReadError)
                for retry in self._recover(query, result)
            ]

    def decode_releases(self, *, are_known: bool) -> None:
        """Fill in the state's releases from the records read so far. Many applies may ask in a row."""
        if self._decoded_at != len(self._asked):
            self.state.releases, self._decoded_at = find_releases(self.state), len(self._asked)
        self._releases_are_known &= are_known
        self.state.releases_known = self._releases_are_known

    def was_refused(self, query: Query) -> bool:
        return query.scope in self.state.gaps

    def _is_new(self, query: Query) -> bool:
        if not query.is_addressable:
            self.state.covered.add(query.scope)
            return False
        scopes = query.scope.widenings()
        if any(
            (query.resource, scope, "") in self._asked and scope in self.state.covered for scope in scopes
        ):
            return False
        return (query.resource, query.scope, query.selector) not in self._asked

    def _fetch(self, query: Query) -> list[Json] | ReadError:
        try:
            client = self._client
            bodies = [client.get(query.path)] if query.name else client.list(query.path, query.selector)
        except ReadError as error:
            if error.code == 404 and error.from_server and query.name:
                return []
            if error.code in (403, 404, 405) or query.resource.group_kind not in _BUILTIN:
                return error
            raise
        self._objects += len(bodies)
        show_progress(f"Reading {self.state.label}: {self._objects} objects")
        return bodies

    def _store(self, query: Query, bodies: list[Json]) -> None:
        self._asked.add((query.resource, query.scope, query.selector))
        for number, body in enumerate(bodies, 1):
            object_id = checked_id(body, f"the server's reply to {query.path}", number)
            if query.as_applied or self.state.get(object_id) is None:
                self.state.put(object_id, body)
        if not query.selector:
            self.state.covered.add(query.scope)
            self.state.gaps.pop(query.scope, None)

    def _recover(self, query: Query, error: ReadError) -> list[Query]:
        """Record what a failed read leaves unknown, and give the reads to try in its place."""
        self._asked.add((query.resource, query.scope, query.selector))
        if error.code in (403, 404, 405):
            self._leave_gap(query, _why_refused(query, error))
            return list(query.narrower)
        crd_id = self.crd_id(query.resource.group_kind)
        crd = self.state.get(crd_id) if crd_id else None
        if error.in_conversion:
            return self._recover_conversion(query, _conversion_failure(crd_id, error))
        if error.code in _NO_ANSWER and dig(crd, "spec", "conversion", "strategy") == "Webhook":
            failure = _conversion_failure(crd_id, error).only_if("the webhook may only be slow")
        elif (
            error.code in (502, 503, *_NO_ANSWER) and crd is None and self._may_be_aggregated(query.resource)
        ):
            failure = _aggregation_failure(query.resource.api_version)
            if error.code in _NO_ANSWER:
                failure = failure.only_if("it may only be slow")
            elif self.state.get(_api_service_id(query.resource.api_version)) is None:
                failure = failure.only_if("its APIService could not be read, so a gateway may have answered")
        else:
            raise error
        self.state.failures[query.scope] = failure
        return []

    def _recover_conversion(self, query: Query, failure: Refusal) -> list[Query]:
        """An object can still be read in the version that it is stored in, and an absent one in any."""
        if query.as_applied and query.name:
            self.state.failures[query.scope] = failure
        elif query.narrower:
            self._leave_gap(query, "its conversion webhook is down")
            return list(query.narrower)
        untried = [
            resource
            for resource in self.discovery.versions[query.resource.group_kind]
            if (resource, query.scope, query.selector) not in self._asked
        ]
        if untried:
            return [query._replace(resource=untried[0], as_applied=False)]
        if query.scope not in self.state.covered:
            uncertain = failure if query.name else failure.only_if("the object may not exist yet")
            self.state.failures.setdefault(query.scope, uncertain)
        return []

    def _may_be_aggregated(self, resource: Resource) -> bool:
        service = self.state.get(_api_service_id(resource.api_version))
        return service is None or bool(dig_text(service, "spec", "service", "name"))

    def _leave_gap(self, query: Query, why: str) -> None:
        if not self.state.covers(query.scope):
            self.state.gaps[query.scope] = why


def _why_refused(query: Query, error: ReadError) -> str:
    if not error.from_server:
        return f"a proxy or gateway in front of the API server answers the read with HTTP {error.code}"
    if error.code == 403:
        return f"you lack the right to {query.right}"
    return f"the server does not give {query.path}"


def _conversion_failure(crd_id: ObjectId | None, error: ReadError) -> Refusal:
    cause = str(error).rpartition(": ")[2]
    message = f"the server could not read it through the conversion webhook ({cause})"
    return Refusal(Reason.CONVERSION_NOT_READY, ("apiVersion",), message, culprit=crd_id)


def _aggregation_failure(api_version: str) -> Refusal:
    message = "is served by an aggregated API that is down"
    return Refusal(Reason.API_UNAVAILABLE, ("apiVersion",), message, culprit=_api_service_id(api_version))


def _api_service_id(api_version: str) -> ObjectId:
    group, _, version = api_version.rpartition("/")
    return ObjectId(*API_SERVICE, None, f"{version}.{group}")
