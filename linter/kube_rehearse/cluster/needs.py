"""What the verdict on one apply needs from a cluster. Each round of reads shows what the next must hold."""

from collections.abc import Iterable, Iterator

from kube_rehearse.cluster.queries import Query
from kube_rehearse.cluster.reader import Reader
from kube_rehearse.cluster.removals import RemovalCandidates
from kube_rehearse.model.objects import (
    API_SERVICE,
    CLAIM,
    CRD,
    NAMESPACE,
    RBAC_GROUP,
    SERVICE,
    SERVICE_ACCOUNT,
    STORAGE_CLASS,
    GroupKind,
    ObjectId,
    id_of,
)
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import ROLLING_KINDS, STATEFUL_SET

_ADMISSION = "admissionregistration.k8s.io"
_WEBHOOK_KINDS = (
    (_ADMISSION, "ValidatingWebhookConfiguration"),
    (_ADMISSION, "MutatingWebhookConfiguration"),
)
_POLICY_KINDS = tuple(
    (_ADMISSION, f"{verb}AdmissionPolicy{part}")
    for verb in ("Validating", "Mutating")
    for part in ("", "Binding")
)
_RBAC_KINDS = tuple(
    (RBAC_GROUP, f"{scope}Role{part}") for scope in ("", "Cluster") for part in ("", "Binding")
)
_IN_EACH_NAMESPACE = (*ROLLING_KINDS, ("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject"))
_BEHIND_A_SERVICE = (*ROLLING_KINDS, ("discovery.k8s.io", "EndpointSlice"))
# The other kinds that the verdict on a write of each kind, or its remedy, depends on.
_CONSULTED: dict[GroupKind, tuple[GroupKind, ...]] = {
    CLAIM: (STORAGE_CLASS, ("", "LimitRange")),
    ("", "Pod"): (
        ("scheduling.k8s.io", "PriorityClass"),
        ("node.k8s.io", "RuntimeClass"),
        SERVICE_ACCOUNT,
        ("", "LimitRange"),
        ("", "ResourceQuota"),
    ),
    STATEFUL_SET: (STORAGE_CLASS,),
    SERVICE: (("networking.k8s.io", "ServiceCIDR"),),
    ("networking.k8s.io", "Ingress"): (("networking.k8s.io", "IngressClass"),),
    ("scheduling.k8s.io", "PriorityClass"): (("scheduling.k8s.io", "PriorityClass"),),
}


def read_needs(reader: Reader, bodies: list[Json], apply: ApplyOptions, application: Json | None) -> None:
    """`application` is the Argo CD Application or Flux Kustomization that governs the apply."""
    namespace = _default_namespace(application) or apply.namespace or reader.state.default_namespace
    applied = [(dig_text(body, "apiVersion"), _placed(reader, id_of(body), namespace)) for body in bodies]
    namespaces = {namespace, *filter(None, (object_id.namespace for _, object_id in applied))}
    removals = RemovalCandidates(reader, apply, application, namespace)
    reader.read(
        [
            *_objects(reader, applied),
            *_each(reader, (API_SERVICE, *_WEBHOOK_KINDS, *_POLICY_KINDS), [None]),
            *_each(reader, _IN_EACH_NAMESPACE, namespaces),
            *reader.query(NAMESPACE, None, namespace),
            *removals.records(),
        ]
    )
    listed = [(api_version, _placed(reader, stated, namespace)) for api_version, stated in removals.listed()]
    reader.read(
        [
            *_objects(reader, listed),
            *_each(reader, removals.kinds_to_search(bodies), namespaces),
            *(reader.query(SERVICE) if any(map(_claims_an_address, bodies)) else ()),
            *_crd_consequences(reader, bodies, [object_id for _, object_id in listed]),
        ]
    )
    reader.read([*backends(reader, bodies), *_volumes_at_stake(reader, {key for _, key in applied})])


def backends(reader: Reader, bodies: Iterable[Json] = ()) -> Iterator[Query]:
    """What shows whether each webhook, installed or among these bodies, can answer."""
    installed = (body for kind in (*_WEBHOOK_KINDS, CRD) for body in reader.state.of_kind(kind).values())
    for body in (*installed, *bodies):
        for config in _client_configs(body):
            namespace, name = dig_text(config, "service", "namespace"), dig_text(config, "service", "name")
            if namespace and name:
                yield from reader.query(NAMESPACE, None, namespace)
                yield from reader.query(SERVICE, namespace, name)
                yield from reader.query(("", "Endpoints"), namespace, name)
                yield from _each(reader, _BEHIND_A_SERVICE, [namespace])


def _default_namespace(application: Json | None) -> str:
    argo = dig_text(application, "spec", "destination", "namespace")
    return argo or dig_text(application, "spec", "targetNamespace")


def _client_configs(body: Json) -> list[object]:
    if body.get("kind") == CRD[1]:
        return [dig(body, "spec", "conversion", "webhook", "clientConfig")]
    return [webhook.get("clientConfig") for webhook in dig_maps(body, "webhooks")]


def _placed(reader: Reader, stated: ObjectId, namespace: str) -> ObjectId:
    versions = reader.discovery.versions.get(stated.group_kind)
    is_namespaced = versions[0].namespaced if versions else True
    return stated._replace(namespace=(stated.namespace or namespace) if is_namespaced else None)


def _objects(reader: Reader, wanted: list[tuple[str, ObjectId]]) -> Iterator[Query]:
    """The objects themselves, and what the server looks at when they are written."""
    for api_version, object_id in wanted:
        yield from reader.query_as_applied(api_version, object_id)
    for kind, namespace in dict.fromkeys(
        (object_id.group_kind, object_id.namespace) for _, object_id in wanted
    ):
        if namespace:
            yield from reader.query(NAMESPACE, None, namespace)
        if crd_id := reader.crd_id(kind):
            yield from reader.query(CRD, None, crd_id.name)
        yield from _each(reader, _CONSULTED.get(kind, ()), [namespace])


def _crd_consequences(reader: Reader, bodies: list[Json], listed: list[ObjectId]) -> Iterator[Query]:
    """The stored objects of each CRD that changes or goes, and who may write those under conversion."""
    incoming = {id_of(body): body for body in bodies if body.get("kind") == CRD[1]}
    for crd_id in {*incoming, *(object_id for object_id in listed if object_id.group_kind == CRD)}:
        old, new = reader.state.get(crd_id), incoming.get(crd_id)
        if old is None:
            continue
        converts = "Webhook" in (dig(crd, "spec", "conversion", "strategy") for crd in (old, new))
        if converts or dig(old, "spec", "versions") != dig(new, "spec", "versions"):
            yield from reader.query((dig_text(old, "spec", "group"), dig_text(old, "spec", "names", "kind")))
        if converts:
            yield from _each(reader, _RBAC_KINDS, [None])


def _claims_an_address(body: Json) -> bool:
    """A fixed node port or cluster IP may be taken by a Service of any namespace."""
    if body.get("kind") != SERVICE[1]:
        return False
    spec = dig_map(body, "spec")
    fixed = [spec.get("clusterIP"), *dig_list(spec, "clusterIPs"), spec.get("healthCheckNodePort")]
    fixed += [port.get("nodePort") for port in dig_maps(spec, "ports")]
    return any(value and value != "None" for value in fixed)


def _volumes_at_stake(reader: Reader, applied: set[ObjectId]) -> Iterator[Query]:
    """A claim that was read and is not in the input may be pruned, and its volume says what that erases."""
    for claim_id, claim in reader.state.of_kind(CLAIM).items():
        if claim_id not in applied:
            yield from reader.query(("", "PersistentVolume"), None, dig_text(claim, "spec", "volumeName"))
            yield from reader.query(STORAGE_CLASS)


def _each(reader: Reader, kinds: Iterable[GroupKind], namespaces: Iterable[str | None]) -> list[Query]:
    return [query for kind in kinds for namespace in namespaces for query in reader.query(kind, namespace)]
