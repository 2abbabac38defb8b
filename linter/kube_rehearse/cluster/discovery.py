"""Asks the server for its version and the kinds that it serves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from kube_rehearse.cluster.client import Client, ReadError
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import GroupKind, KubeVersion, Resource
from kube_rehearse.model.values import Json, dig_list, dig_maps, dig_text
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


@dataclass(slots=True)
class Discovery:
    version: KubeVersion | None
    versions: dict[GroupKind, list[Resource]] = field(default_factory=dict)
    """Each kind in the versions that it is served in, the server's favourite first."""
    readable: set[GroupKind] = field(default_factory=set)
    """The kinds that can be listed, unlike a TokenReview."""
    down: set[str] = field(default_factory=set)
    """API versions whose aggregated server does not answer."""

    @property
    def served(self) -> dict[tuple[str, str], Resource]:
        return {(it.api_version, it.kind): it for versions in self.versions.values() for it in versions}

    def add(self, resource: Resource, verbs: list[str]) -> None:
        if resource.kind and resource.plural and "/" not in resource.plural:
            self.versions.setdefault(resource.group_kind, []).append(resource)
            if "list" in verbs:
                self.readable.add(resource.group_kind)


def discover(client: Client) -> Discovery:
    """Three requests; a server older than 1.27 takes one more for each API version."""
    version, core, named = client.each(
        lambda path: client.get(
            path, f"{_AGGREGATED},application/json" if "api" in path else "application/json"
        ),
        ("/version", "/api", "/apis"),
    )
    found = Discovery(_version(version))
    for root in (core, named):
        if root.get("kind") == "APIGroupDiscoveryList":
            _add_aggregated(found, root)
        elif root.get("kind") in ("APIVersions", "APIGroupList"):
            _add_one_by_one(found, root, client)
        else:
            raise CannotRunError("the server's discovery is not that of a Kubernetes API server")
    if not found.versions:
        raise CannotRunError("the server's discovery lists no kinds")
    return found


def path_of(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _version(info: Json) -> KubeVersion | None:
    """A server may emulate an older one, and vendors write `34+`."""
    emulated = f"{dig_text(info, 'emulationMajor')}.{dig_text(info, 'emulationMinor')}"
    stated = f"{dig_text(info, 'major')}.{dig_text(info, 'minor')}"
    for text in (emulated, stated, dig_text(info, "gitVersion")):
        if found := re.match(r"v?(1)\.([0-9]{1,3})", text):
            return int(found[1]), int(found[2])
    return None


def _add_aggregated(found: Discovery, root: Json) -> None:
    for item in dig_maps(root, "items"):
        group = dig_text(item, "metadata", "name")
        for served in dig_maps(item, "versions"):
            version = dig_text(served, "version")
            if served.get("freshness") == "Stale":
                found.down.add(f"{group}/{version}")
            for entry in dig_maps(served, "resources"):
                kind, plural = dig_text(entry, "responseKind", "kind"), dig_text(entry, "resource")
                resource = Resource(group, version, kind, plural, entry.get("scope") == "Namespaced")
                found.add(resource, dig_list(entry, "verbs"))


def _add_one_by_one(found: Discovery, root: Json, client: Client) -> None:
    def read(api_version: str) -> Json | None:
        try:
            return client.get(path_of(api_version))
        except ReadError as error:
            if api_version not in built_in and error.code in (404, 502, 503):
                return None
            raise

    # The API server serves these itself, so a failure there is no aggregated API that is down.
    built_in = {api_version for api_version, _ in BUILTIN_KINDS}
    api_versions = list(_api_versions(root))
    for api_version, listing in zip(api_versions, client.each(read, api_versions), strict=True):
        if listing is None:
            found.down.add(api_version)
        group, _, version = api_version.rpartition("/")
        for entry in dig_maps(listing, "resources"):
            kind, plural = dig_text(entry, "kind"), dig_text(entry, "name")
            found.add(
                Resource(group, version, kind, plural, entry.get("namespaced") is True),
                dig_list(entry, "verbs"),
            )


def _api_versions(root: Json) -> Iterator[str]:
    yield from map(str, dig_list(root, "versions"))
    for group in dig_maps(root, "groups"):
        yield from (dig_text(version, "groupVersion") for version in dig_maps(group, "versions"))
