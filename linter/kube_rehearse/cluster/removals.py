"""Where each applier keeps its list of what it applied before, which is what it may now delete."""

import os
import re
from collections.abc import Iterator

from kube_rehearse.cluster.queries import Query
from kube_rehearse.cluster.reader import Reader
from kube_rehearse.model import applyset
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, GroupKind, ObjectId, group_of, id_of
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig, dig_maps, dig_text
from kube_rehearse_schemas.pruning import DEFAULT_ALLOWLIST

_LABEL_VALUE = re.compile(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", re.ASCII)
# By $HELM_DRIVER. The other drivers keep their records outside the cluster.
_HELM_STORES = {
    "": SECRET,
    "secret": SECRET,
    "secrets": SECRET,
    "configmap": CONFIG_MAP,
    "configmaps": CONFIG_MAP,
}
_TILLER_HOME = "kube-system"


def tiller_records(reader: Reader, release: str | None, namespace: str) -> Iterator[Query]:
    """Tiller may run in any namespace. A user who may not search them all can try the likely ones."""
    selector = _selector("OWNER=TILLER", "NAME", release)
    for kind in (CONFIG_MAP, SECRET):
        for query in reader.query(kind, selector=selector):
            homes = dict.fromkeys((_TILLER_HOME, namespace))
            yield query._replace(narrower=tuple(query._replace(namespace=home) for home in homes))


class RemovalCandidates:
    def __init__(self, reader: Reader, apply: ApplyOptions, application: Json | None, namespace: str) -> None:
        self._reader, self._apply, self._application, self._namespace = reader, apply, application, namespace
        self._home = dig_text(application, "metadata", "namespace") or namespace
        self._is_helm = apply.profile.keeps_release

    def records(self) -> Iterator[Query]:
        """Helm's records, the live application, and the sources of Flux's variables."""
        if self._is_helm:
            yield from self._helm_records(SECRET)
            yield from self._helm_records(CONFIG_MAP)
            yield from tiller_records(self._reader, self._apply.release, self._namespace)
        if self._apply.applyset:
            parent = applyset.parent_of(self._apply)
            yield from self._reader.query(parent.group_kind, parent.namespace, parent.name)
        if self._application:
            stated = id_of(self._application)
            yield from self._reader.query(stated.group_kind, self._home, stated.name)
        for source in dig_maps(self._application, "spec", "postBuild", "substituteFrom"):
            kind = SECRET if source.get("kind") == "Secret" else CONFIG_MAP
            yield from self._reader.query(kind, self._home, dig_text(source, "name"))

    def listed(self) -> Iterator[tuple[str, ObjectId]]:
        """Once the records are read: the API version and identity of each object that they name."""
        state = self._reader.state
        if self._is_helm:
            store = _HELM_STORES.get(os.environ.get("HELM_DRIVER", ""))
            known = store is not None and not any(map(self._reader.was_refused, self._helm_records(store)))
            self._reader.decode_releases(are_known=known)
        for record in state.releases:
            if record.name == self._apply.release:
                yield from ((body["apiVersion"], id_of(body)) for body in (*record.objects, *record.hooks))
        yield from _argo_resources(self._status())
        yield from _flux_inventory(self._status())

    def kinds_to_search(self, bodies: list[Json]) -> set[GroupKind]:
        """With no list to go by, the objects to prune are found by their labels or annotations."""
        if self._apply.profile.prunes_by_marks:
            if dig(self._status(), "resources") or dig(self._status(), "inventory"):
                return set()
            return {
                *map(_allowed_kind, DEFAULT_ALLOWLIST),
                *(id_of(body).group_kind for body in bodies),
            }
        if self._apply.applyset:
            return applyset.listed_kinds(self._reader.state.get(applyset.parent_of(self._apply)))
        allowlist = self._apply.prune_allowlist or DEFAULT_ALLOWLIST
        return set(map(_allowed_kind, allowlist)) if self._apply.prune else set()

    def _helm_records(self, kind: GroupKind) -> list[Query]:
        selector = _selector("owner=helm", "name", self._apply.release)
        return self._reader.query(kind, self._apply.storage_namespace or self._namespace, selector=selector)

    def _status(self) -> object:
        if self._application is None:
            return None
        return dig(self._reader.state.get(id_of(self._application)._replace(namespace=self._home)), "status")


def _selector(owner: str, key: str, release: str | None) -> str:
    return f"{owner},{key}={release}" if release and _LABEL_VALUE.fullmatch(release) else owner


def _allowed_kind(entry: str) -> GroupKind:
    api_version, _, kind = entry.removeprefix("core/").rpartition("/")
    return group_of(api_version), kind


def _argo_resources(status: object) -> Iterator[tuple[str, ObjectId]]:
    for entry in dig_maps(status, "resources"):
        group, version, kind, namespace, name = (
            dig_text(entry, key) for key in ("group", "version", "kind", "namespace", "name")
        )
        yield f"{group}/{version}".lstrip("/"), ObjectId(group, kind, namespace or None, name)


def _flux_inventory(status: object) -> Iterator[tuple[str, ObjectId]]:
    """An id is `namespace_name_group_kind`, with `__` for each `:` of a name."""
    for entry in dig_maps(status, "inventory", "entries"):
        if found := re.fullmatch(r"([^_]*)_(.+)_([^_]*)_([^_]+)", dig_text(entry, "id")):
            namespace, name, group, kind = found.groups()
            object_id = ObjectId(group, kind, namespace or None, name.replace("__", ":"))
            yield f"{group}/{dig_text(entry, 'v')}".lstrip("/"), object_id
