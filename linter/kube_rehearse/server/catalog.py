"""Which kinds the server serves."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.model.objects import API_SERVICE, CRD, GroupKind, ObjectId, Resource, group_of, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import ANY_KIND, Basis, ClusterState, Scope
from kube_rehearse.model.values import Json, Unknown, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.server.hints import closest
from kube_rehearse_schemas.kinds import BUILTIN_KINDS, BuiltinKind
from kube_rehearse_schemas.openapi import NEWEST

FIRST_INSTALL = "it fails on a first install"
BUILTIN_GROUPS = frozenset(group_of(api_version) for api_version, _ in BUILTIN_KINDS)


class Mapping(NamedTuple):
    """With no resource nothing is sent. With both, the refusal is only possible."""

    resource: Resource | None
    refusal: Refusal | None = None


def kind_defined_by(crd: Json) -> GroupKind:
    return dig_text(crd, "spec", "group"), dig_text(crd, "spec", "names", "kind")


def served_resource(crd: Json, version: str) -> Resource | None:
    if not any(v.get("name") == version and v.get("served") for v in dig_maps(crd, "spec", "versions")):
        return None
    group, kind = kind_defined_by(crd)
    return Resource(group, version, kind, dig_text(crd, "spec", "names", "plural"), _is_namespaced(crd), crd)


def _is_namespaced(crd: Json) -> bool:
    return bool(dig(crd, "spec", "scope") != "Cluster")


def _hides_its_versions(crd: Json | None) -> bool:
    versions = dig(crd, "spec", "versions")
    parts = (versions, *dig_list(versions), *(dig(one, "name") for one in dig_list(versions)))
    return any(isinstance(part, Unknown) for part in parts)


def add_to_discovery(state: ClusterState, crd: Json) -> None:
    kind = kind_defined_by(crd)
    if state.covers(Scope(*kind)):
        state.covered.add(Scope(*kind))
    if _is_served(crd):
        others = {
            key: resource for key, resource in (state.served or {}).items() if resource.group_kind != kind
        }
        own = (
            served_resource(crd, dig_text(version, "name")) for version in dig_maps(crd, "spec", "versions")
        )
        state.served = others | {
            (resource.api_version, resource.kind): resource for resource in own if resource
        }


def condition_of(body: Json | None, condition_type: str) -> Json:
    return next(
        (one for one in dig_maps(body, "status", "conditions") if one.get("type") == condition_type), {}
    )


def _is_served(crd: Json) -> bool:
    """A CRD whose names were never accepted is stored, and no more."""
    return any(condition_of(crd, each).get("status") != "False" for each in ("NamesAccepted", "Established"))


def _kind_of(crd: Json) -> list[GroupKind]:
    return [kind_defined_by(crd)]


class Catalog:
    """Discovery as a client sees it: a CRD that the apply writes shows only after `refresh`."""

    def __init__(self, state: ClusterState, upcoming: Iterable[Json]) -> None:
        self._state = state
        self._upcoming = {kind_defined_by(body): body for body in upcoming if body["kind"] == CRD[1]}
        self.refresh()

    def refresh(self) -> None:
        self._discovered = self._state.table.copy()
        self._served = self._state.served
        self._mappings: dict[tuple[str, str], Mapping] = {}

    def map(self, api_version: str, kind: str) -> Mapping:
        key = (api_version, kind)
        if key not in self._mappings:
            builtin = BUILTIN_KINDS.get(key)
            self._mappings[key] = self._map_builtin(*key, builtin) if builtin else self._map_other(*key)
        return self._mappings[key]

    def _map_builtin(self, api_version: str, kind: str, builtin: BuiltinKind) -> Mapping:
        group, _, version = api_version.rpartition("/")
        resource = Resource(group, version, kind, builtin.plural, builtin.namespaced)
        served, running = self._state.served, self._state.version
        if served is not None and (api_version, kind) in served:
            return Mapping(resource)
        if builtin.removed and builtin.removed <= (running or NEWEST):
            message = "is not served since Kubernetes {}.{}".format(*builtin.removed)
            refusal = Refusal(Reason.API_REMOVED, ("apiVersion",), message, hint=builtin.replacement or "")
            return Mapping(None, refusal if running else refusal.only_if("the server's version is not known"))
        if running and running < builtin.introduced:
            return Mapping(None, _unknown("is served only from Kubernetes {}.{}".format(*builtin.introduced)))
        if served is not None:
            return Mapping(None, _unknown("is switched off on this server"))
        if builtin.on_by_default or self._state.table.sample_of((group, kind)):
            return Mapping(resource)
        refusal = _unknown("is off unless the server's --runtime-config turns it on")
        if self._state.complete:
            return Mapping(None, refusal)
        return Mapping(resource, refusal.only_if("the server's settings are not known"))

    def _map_other(self, api_version: str, kind: str) -> Mapping:
        group, _, version = api_version.rpartition("/")
        crds = [crd for _, crd in self._discovered.find(CRD, _kind_of, (group, kind))]
        installed = next(filter(_is_served, reversed(crds)), None)
        if crds and not installed:
            return Mapping(None, _unknown(f"is not served, as a name of {id_of(crds[0])} is taken"))
        if installed and (resource := served_resource(installed, version)):
            return Mapping(resource)
        if refusal := self._aggregation_failure(group, version):
            return Mapping(None, refusal)
        if resource := (self._served or {}).get((api_version, kind)):
            return Mapping(self._with_schema(resource))
        upcoming = self._upcoming.get((group, kind))
        if upcoming and (resource := served_resource(upcoming, version)):
            return self._map_too_early(resource, id_of(upcoming))
        if crd := next(filter(_hides_its_versions, (upcoming, installed)), None):
            return Mapping(replace(self._guess(group, version, kind), namespaced=_is_namespaced(crd)))
        if installed:
            return self._map_unserved_version(installed)
        if group in BUILTIN_GROUPS and not self._state.table.sample_of((group, kind)):
            return self._map_misspelt(api_version, kind)
        if self._knows_every_kind() and not self._exists_undefined(group, version, kind):
            return Mapping(None, _unknown("is defined neither in the cluster nor in the input"))
        return Mapping(self._with_schema(self._guess(group, version, kind)))

    def _with_schema(self, resource: Resource) -> Resource:
        crd_for = self._state.schema_catalog
        return replace(resource, crd=crd_for(resource)) if crd_for and resource.crd is None else resource

    def _map_too_early(self, resource: Resource, crd: ObjectId) -> Mapping:
        state = self._state
        if not state.get(crd) and state.table.sample_of(resource.group_kind):
            return Mapping(resource)
        message = f"is sent before the server serves {resource.api_version}"
        refusal = Refusal(Reason.CRD_NOT_ESTABLISHED, ("kind",), message, culprit=crd)
        if state.basis is not Basis.BASE and (state.served is not None or state.get(crd) or state.lacks(crd)):
            return Mapping(None, refusal)
        return Mapping(resource, refusal.only_if(FIRST_INSTALL))

    def _map_unserved_version(self, crd: Json) -> Mapping:
        served = [
            str(version.get("name")) for version in dig_maps(crd, "spec", "versions") if version.get("served")
        ]
        hint = " or ".join(f"{kind_defined_by(crd)[0]}/{name}" for name in served)
        return Mapping(None, _unknown("is in a version that its CRD does not serve", hint, ("apiVersion",)))

    def _map_misspelt(self, api_version: str, kind: str) -> Mapping:
        current = [" ".join(key) for key, builtin in BUILTIN_KINDS.items() if not builtin.removed]
        refusal = _unknown("is not a kind that Kubernetes has", closest(f"{api_version} {kind}", current))
        if self._state.served is not None or (self._state.version and self._state.version <= NEWEST):
            return Mapping(None, refusal)
        return Mapping(None, refusal.only_if("a server newer than our schemas may know it"))

    def _api_service(self, group: str, version: str) -> tuple[ObjectId, Json]:
        service_id = ObjectId(*API_SERVICE, None, f"{version}.{group}")
        body = self._state.get(service_id)
        return service_id, body if body and dig_map(body, "spec", "service") else {}

    def _aggregation_failure(self, group: str, version: str) -> Refusal | None:
        service_id, service = self._api_service(group, version)
        for condition in dig_maps(service, "status", "conditions"):
            if condition.get("type") == "Available" and condition.get("status") == "False":
                message = f"is served by an aggregated API that is down ({dig_text(condition, 'reason')})"
                return Refusal(Reason.API_UNAVAILABLE, ("apiVersion",), message, culprit=service_id)
        return None

    def _knows_every_kind(self) -> bool:
        state = self._state
        return state.served is not None or (state.covers(Scope(*CRD)) and state.covers(Scope(*API_SERVICE)))

    def _exists_undefined(self, group: str, version: str, kind: str) -> bool:
        if self._state.served is not None:
            return Scope(group, ANY_KIND) in self._state.gaps
        return bool(self._state.table.sample_of((group, kind)) or self._api_service(group, version)[1])

    def _guess(self, group: str, version: str, kind: str) -> Resource:
        known = next(iter(self._state.table.sample_of((group, kind))), None)
        namespaced = known.namespace is not None if known else not _is_named_cluster_wide(kind)
        return Resource(group, version, kind, _guess_plural(kind.lower()), namespaced)


def _unknown(message: str, hint: str = "", path: tuple[str, ...] = ("kind",)) -> Refusal:
    return Refusal(Reason.KIND_UNKNOWN, path, message, hint=hint)


def _guess_plural(kind: str) -> str:
    if kind.endswith("y") and kind[-2:-1] not in "aeiou":
        return f"{kind[:-1]}ies"
    return f"{kind}es" if kind.endswith(("s", "x", "ch", "sh")) else f"{kind}s"


def _is_named_cluster_wide(kind: str) -> bool:
    """Such as ClusterIssuer. The kinds of Cluster API and of database operators are namespaced."""
    return kind.startswith("Cluster") and kind not in ("Cluster", "ClusterClass", "ClusterResourceSet")
