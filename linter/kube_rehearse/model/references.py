"""The objects that an object names, and the objects that operators make from it."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from kube_rehearse.model.objects import (
    CLAIM,
    CONFIG_MAP,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    GroupKind,
    ObjectId,
    annotations_of,
    group_of,
)
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import TEMPLATE_PATHS
from kube_rehearse_schemas.operators import MAKERS

INGRESS = ("networking.k8s.io", "Ingress")
PRIORITY_CLASS = ("scheduling.k8s.io", "PriorityClass")
RUNTIME_CLASS = ("node.k8s.io", "RuntimeClass")
AUTOSCALERS = (("keda.sh", "ScaledObject"), ("autoscaling", "HorizontalPodAutoscaler"))
ROUTES = tuple(
    ("gateway.networking.k8s.io", f"{kind}Route") for kind in ("HTTP", "GRPC", "TLS", "TCP", "UDP")
)
MAKER_KINDS = tuple(MAKERS)

_SOURCES = ((CONFIG_MAP, "configMap"), (SECRET, "secret"))
NAMED_BY_A_POD = (
    ("serviceAccountName", SERVICE_ACCOUNT),
    ("priorityClassName", PRIORITY_CLASS),
    ("runtimeClassName", RUNTIME_CLASS),
)


class Need(Enum):
    REQUIRED = auto()
    TOLERATED = auto()
    """It may work without: an image may be public, and an ingress controller has a default certificate."""
    OPTIONAL = auto()


class Reference(NamedTuple):
    target: ObjectId
    path: FieldPath
    """Where the referrer names the target."""
    part: str | int | None = None
    """A key of a ConfigMap or Secret, or a port of a Service. None for the whole object."""
    part_path: FieldPath = ()
    need: Need = Need.REQUIRED
    only_at_start: bool = False
    """A running pod does not see a change."""


def references_of(object_id: ObjectId, body: Json | None) -> list[Reference]:
    reader = _READERS.get(object_id.group_kind)
    return [one for one in reader(object_id, body) if one.target.name] if reader and body else []


def made_by(object_id: ObjectId, body: Json | None) -> list[ObjectId]:
    """What an operator makes of this object. One with no namespace is made in several."""
    maker = MAKERS.get(object_id.group_kind)
    if maker is None or body is None:
        return []
    names = [name for route in maker.named_at for name in _texts_at(body, route.split("."))]
    return [
        ObjectId("", kind, object_id.namespace, n) for kind in maker.kinds for n in names or [object_id.name]
    ]


def deleted_with(object_id: ObjectId, body: Json | None) -> list[ObjectId]:
    """What its operator takes away again once this object no longer asks for it."""
    maker = MAKERS.get(object_id.group_kind)
    if maker is None or not maker.owns:
        return []
    is_disowned = dig(body, "spec", "target", "creationPolicy") not in (None, "Owner") or any(
        name.startswith("sealedsecrets.bitnami.com/")
        and name.endswith(("skip-set-owner-references", "patch"))
        for name in annotations_of(body)
    )
    return [] if is_disowned else made_by(object_id, body)


def _texts_at(value: object, route: list[str]) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _texts_at(item, route)]
    if route:
        return _texts_at(dig(value, route[0]), route[1:])
    return [value] if value and isinstance(value, str) else []


_Mount = tuple[str, bool]
"""Its subPath, and whether its container keeps running."""


def _of_pods(owner: ObjectId, body: Json) -> Iterator[Reference]:
    at = (*TEMPLATE_PATHS[owner.group_kind], "spec")
    spec, namespace = dig_map(body, *at), owner.namespace
    for field, kind in NAMED_BY_A_POD:
        if field in spec:
            scope = namespace if kind == SERVICE_ACCOUNT else None
            yield Reference(ObjectId(*kind, scope, dig_text(spec, field)), (*at, field))
    for path, secret in _items(spec, at, "imagePullSecrets"):
        yield Reference(
            ObjectId(*SECRET, namespace, dig_text(secret, "name")), (*path, "name"), need=Need.TOLERATED
        )
    for group in ("initContainers", "containers"):
        for path, container in _items(spec, at, group):
            yield from _of_environment(namespace, container, path)
    mounts = _mounts_by_volume(spec) if "volumes" in spec else {}
    for path, volume in _items(spec, at, "volumes"):
        yield from _of_volume(namespace, volume, path, mounts.get(dig_text(volume, "name"), []))


def _mounts_by_volume(spec: Json) -> dict[str, list[_Mount]]:
    mounts: dict[str, list[_Mount]] = {}
    for group in ("initContainers", "containers"):
        for container in dig_maps(spec, group):
            runs_on = group == "containers" or container.get("restartPolicy") == "Always"
            for mount in dig_maps(container, "volumeMounts"):
                mounts.setdefault(dig_text(mount, "name"), []).append((dig_text(mount, "subPath"), runs_on))
    return mounts


def _of_environment(namespace: str | None, container: Json, at: FieldPath) -> Iterator[Reference]:
    for path, source in _items(container, at, "envFrom"):
        for kind, word in _SOURCES:
            if reference := dig_map(source, f"{word}Ref"):
                target = ObjectId(*kind, namespace, dig_text(reference, "name"))
                yield Reference(target, (*path, f"{word}Ref", "name"), None, (), _need(reference), True)
    for path, variable in _items(container, at, "env"):
        for kind, word in _SOURCES if "valueFrom" in variable else ():
            if reference := dig_map(variable, "valueFrom", f"{word}KeyRef"):
                target = ObjectId(*kind, namespace, dig_text(reference, "name"))
                place, key = (*path, "valueFrom", f"{word}KeyRef"), dig_text(reference, "key")
                yield Reference(target, (*place, "name"), key, (*place, "key"), _need(reference), True)


def _of_volume(
    namespace: str | None, volume: Json, at: FieldPath, mounts: list[_Mount]
) -> Iterator[Reference]:
    if claim := dig_text(volume, "persistentVolumeClaim", "claimName"):
        yield Reference(ObjectId(*CLAIM, namespace, claim), (*at, "persistentVolumeClaim", "claimName"))
    for path, holder in ((at, volume), *_items(volume, at, "projected", "sources")):
        for kind, word in _SOURCES:
            if source := dig_map(holder, word):
                field = "secretName" if "secretName" in source else "name"
                target = ObjectId(*kind, namespace, dig_text(source, field))
                whole = Reference(target, (*path, word, field), need=_need(source))
                yield from _of_files(whole, source, mounts)


def _of_files(whole: Reference, source: Json, mounts: list[_Mount]) -> Iterator[Reference]:
    """The kubelet updates a mounted volume, but never a file that is mounted by subPath."""
    whole = whole._replace(only_at_start=bool(mounts) and not any(runs_on for _, runs_on in mounts))
    keys = {}
    for path, item in _items(source, whole.path[:-1], "items"):
        key = keys[dig_text(item, "path")] = dig_text(item, "key")
        yield whole._replace(part=key, part_path=(*path, "key"))
    if not keys:
        yield whole
    for file in (file for file, _ in mounts if file):
        yield whole._replace(part=keys.get(file, file), need=Need.OPTIONAL, only_at_start=True)


def _need(reference: Json) -> Need:
    return Need.OPTIONAL if reference.get("optional") else Need.REQUIRED


def _of_ingress(owner: ObjectId, body: Json) -> Iterator[Reference]:
    backends: list[FieldPath] = [("spec", "defaultBackend", "service")]
    for at, rule in _items(body, (), "spec", "rules"):
        backends += [(*path, "backend", "service") for path, _ in _items(rule, at, "http", "paths")]
    for path in backends:
        service = dig_map(body, *path)
        field = "name" if dig(service, "port", "name") else "number"
        port = dig(service, "port", field)
        # The AWS Load Balancer Controller takes this for the name of an action, and of no Service.
        if port != "use-annotation":
            target = ObjectId(*SERVICE, owner.namespace, dig_text(service, "name"))
            yield Reference(target, (*path, "name"), _port(port), (*path, "port", field))
    for path, tls in _items(body, (), "spec", "tls"):
        target = ObjectId(*SECRET, owner.namespace, dig_text(tls, "secretName"))
        yield Reference(target, (*path, "secretName"), need=Need.TOLERATED)


def _of_route(owner: ObjectId, body: Json) -> Iterator[Reference]:
    for at, rule in _items(body, (), "spec", "rules"):
        for path, backend in _items(rule, at, "backendRefs"):
            if (backend.get("group") or "", backend.get("kind") or "Service") == SERVICE:
                namespace = dig_text(backend, "namespace") or owner.namespace
                target = ObjectId(*SERVICE, namespace, dig_text(backend, "name"))
                need = Need.OPTIONAL if backend.get("weight") == 0 else Need.REQUIRED
                yield Reference(target, (*path, "name"), _port(backend.get("port")), (*path, "port"), need)


def _port(value: object) -> str | int | None:
    return value if isinstance(value, str | int) else None


def _of_autoscaler(owner: ObjectId, body: Json) -> Iterator[Reference]:
    target = dig_map(body, "spec", "scaleTargetRef")
    group = group_of(dig_text(target, "apiVersion") or "apps/v1")
    kind, name = dig_text(target, "kind") or "Deployment", dig_text(target, "name")
    yield Reference(ObjectId(group, kind, owner.namespace, name), ("spec", "scaleTargetRef", "name"))


def _items(holder: Json, at: FieldPath, *route: str) -> list[tuple[FieldPath, Json]]:
    """The mappings in a list, each with its path."""
    if route[0] not in holder:
        return []
    items = enumerate(dig_list(holder, *route))
    return [((*at, *route, index), item) for index, item in items if isinstance(item, dict)]


_READERS: dict[GroupKind, Callable[[ObjectId, Json], Iterator[Reference]]] = {
    **dict.fromkeys(TEMPLATE_PATHS, _of_pods),
    INGRESS: _of_ingress,
    **dict.fromkeys(ROUTES, _of_route),
    **dict.fromkeys(AUTOSCALERS, _of_autoscaler),
}
REFERRING_KINDS = tuple(_READERS)
