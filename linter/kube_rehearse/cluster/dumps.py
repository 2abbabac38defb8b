"""Plain dumps: what `kubectl get -o yaml` or `-o json` prints."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from kube_rehearse.cluster.releases import find_releases
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import NAMESPACE, KubeVersion, ObjectId, id_of, labels_of
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.values import Json, dig_text
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.stock import IN_EVERY_NAMESPACE, STOCK_NAMESPACES, STOCK_OBJECTS

_STOCK = "the cluster makes this object itself, and the dump leaves it out"
_SERVER_IMAGE = re.compile(r"kube-apiserver[\w-]*:v(\d{1,3})\.(\d{1,3})\.")


def state_from_dump(documents: list[Any], file: str, *, assume_complete: bool) -> ClusterState:
    if not documents:
        raise CannotRunError(f"{file} is empty; a dump of an empty cluster is a List with no items")
    state = ClusterState(Basis.SNAPSHOT, f"dump {file}", complete=assume_complete)
    for number, body in enumerate(_objects(documents, file), 1):
        object_id = checked_id(body, file, number)
        if _are_distinct(state.get(object_id), body):
            raise CannotRunError(
                f"{file} holds {object_id} twice with different UIDs, so it mixes two clusters or two times"
            )
        state.put(object_id, body)
    state.gaps.update(_kinds_without_namespace(state))
    state.releases = find_releases(state)
    state.releases_known = assume_complete
    state.version = _server_version(state)
    if assume_complete:
        _allow_for_stock(state)
    return state


def checked_id(body: Any, file: str, number: int) -> ObjectId:
    """The identity of a file's `number`th object, which must have one."""
    if not isinstance(body, dict):
        raise CannotRunError(f"{file}: item {number} is not a Kubernetes object")
    object_id = id_of(body)
    if not (object_id.kind and object_id.name and dig_text(body, "apiVersion")):
        raise CannotRunError(f"{file}: item {number} needs apiVersion, kind and metadata.name, each as text")
    if not isinstance(body["metadata"].get("namespace"), str | None):
        raise CannotRunError(f"{file}: item {number} ({object_id}) has a namespace that is not text")
    return object_id


def items_of(listing: Json) -> list[Any]:
    """A List's items. In the server's own lists, only the list states their kind."""
    items: list[Any] = listing.get("items") or []
    kind = dig_text(listing, "kind").removesuffix("List")
    if not kind:
        return items
    stated = {"apiVersion": listing.get("apiVersion"), "kind": kind}
    return [{**stated, **item} if isinstance(item, dict) and "kind" not in item else item for item in items]


def _objects(documents: Iterable[Any], file: str) -> Iterator[Any]:
    for document in documents:
        if isinstance(document, dict) and "items" in document and not document.get("kind"):
            # kubectl prints `kind: List` after the items.
            raise CannotRunError(f"{file} has items and no `kind: List`, so it seems to be cut off")
        if not dig_text(document, "kind").endswith("List") or dig_text(document, "metadata", "name"):
            yield document
        elif "items" not in document or not isinstance(document["items"], list | None):
            raise CannotRunError(f"{file}: the items of a List must be a list")
        elif dig_text(document, "metadata", "continue"):
            raise CannotRunError(f"{file} is only one page of a longer list")
        else:
            yield from items_of(document)


def _are_distinct(earlier: Json | None, later: Json) -> bool:
    first, second = (dig_text(body, "metadata", "uid") for body in (earlier, later))
    return bool(first and second) and first != second


def _kinds_without_namespace(state: ClusterState) -> Iterator[tuple[Scope, str]]:
    """Manifests given as a dump may leave the namespace out, and must not then pass for absent."""
    for kind, objects in state.kinds.items():
        unplaced = min((object_id for object_id in objects if not object_id.namespace), default=None)
        built_in = unplaced and BUILTIN_KINDS.get((objects[unplaced]["apiVersion"], unplaced.kind))
        if built_in and built_in.namespaced:
            yield Scope(*kind), f"the dump has {unplaced} with no namespace, which no cluster would store"


def _server_version(state: ClusterState) -> KubeVersion | None:
    """Only the API server's own Pods show it: a kubelet may be three versions behind."""
    versions = set()
    for object_id, pod in state.of_kind(("", "Pod")).items():
        if object_id.namespace == "kube-system" and labels_of(pod).get("component") == "kube-apiserver":
            found = _SERVER_IMAGE.search(dig_text(pod, "spec", "containers", 0, "image"))
            versions.add(found and (int(found[1]), int(found[2])))
    return versions.pop() if len(versions) == 1 else None


def _allow_for_stock(state: ClusterState) -> None:
    for name in STOCK_NAMESPACES:
        if state.get(object_id := ObjectId(*NAMESPACE, None, name)) is None:
            state.put(object_id, _stock_namespace(name))
    listed = {object_id.name for object_id in state.of_kind(NAMESPACE)}
    inhabited = {object_id.namespace for objects in state.kinds.values() for object_id in objects}
    for name in filter(None, inhabited - listed):
        state.gaps[Scope(*NAMESPACE, None, name)] = "the dump has objects in this Namespace, but not itself"
    stock = [Scope(*where, name) for where, names in STOCK_OBJECTS.items() for name in names.split()]
    for namespace in filter(None, listed | inhabited):
        stock += [Scope("", kind, namespace, name) for kind, name in IN_EVERY_NAMESPACE]
    state.gaps.update(
        (scope, _STOCK) for scope in stock if tuple(scope) not in state.of_kind((scope.group, scope.kind))
    )


def _stock_namespace(name: str) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": name, "labels": {"kubernetes.io/metadata.name": name}},
        "spec": {"finalizers": ["kubernetes"]},
        "status": {"phase": "Active"},
    }
