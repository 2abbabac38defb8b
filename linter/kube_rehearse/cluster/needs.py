"""What the verdict on one apply needs from a cluster. Each round of reads shows what the next must hold."""

from collections.abc import Collection, Iterable, Iterator

from kube_rehearse.cluster.queries import Query
from kube_rehearse.cluster.reader import Reader
from kube_rehearse.cluster.removals import RemovalCandidates
from kube_rehearse.model.objects import (
    API_SERVICE,
    CLAIM,
    CONFIG_MAP,
    CRD,
    NAMESPACE,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    STORAGE_CLASS,
    GroupKind,
    ObjectId,
    id_of,
)
from kube_rehearse.model.references import AUTOSCALERS, MAKER_KINDS, REFERRING_KINDS, references_of
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import DAEMON_SET, POD, ROLLING_KINDS, TEMPLATE_PATHS, containers_of
from kube_rehearse.server.admission.chain import PLUGINS
from kube_rehearse.server.admission.webhooks import MUTATING, VALIDATING
from kube_rehearse.server.builtin.services.network import SERVICE_CIDR
from kube_rehearse.server.rbac import RBAC_KINDS

_VOLUME = ("", "PersistentVolume")
_BEHIND_A_SERVICE = (*ROLLING_KINDS, ("discovery.k8s.io", "EndpointSlice"))
_NAMED_BY_OTHERS = (SECRET, CONFIG_MAP, SERVICE, SERVICE_ACCOUNT, CLAIM)
# Pods and ReplicaSets are many, and their workloads say all that matters of them.
_REFERRERS = [kind for kind in REFERRING_KINDS if kind[1] not in ("Pod", "ReplicaSet")]
_FOR_SCHEDULING = (("", "Node"), STORAGE_CLASS, _VOLUME, CLAIM)


def rounds_of_reads(
    reader: Reader, bodies: list[Json], apply: ApplyOptions, application: Json | None
) -> Iterator[list[Query]]:
    """Each round must be read before the next is asked for. `application` governs the apply, if any does."""
    namespace = _default_namespace(application) or apply.namespace or reader.state.default_namespace
    placed = [(_placed(reader, id_of(body), namespace), body) for body in bodies]
    applied = [(dig_text(body, "apiVersion"), object_id) for object_id, body in placed]
    namespaces = {namespace, *filter(None, (object_id.namespace for object_id, _ in placed))}
    has_deployer = bool(apply.deployer or dig_text(application, "spec", "serviceAccountName"))
    removals = RemovalCandidates(reader, apply, application, namespace)
    named = {one.target for object_id, body in placed for one in references_of(object_id, body)}
    yield [
        *_objects(reader, applied, has_deployer),
        *reader.query(API_SERVICE),
        *_each(reader, (*ROLLING_KINDS, *AUTOSCALERS), namespaces),
        *reader.query(NAMESPACE, None, namespace),
        *_for_admission(reader, SECRET, namespace, has_deployer),  # Helm stores its record there.
        *_for_rollouts(reader, placed),
        *(query for one in sorted(named, key=str) for query in reader.query(one.group_kind, *one[2:])),
        *removals.records(),
    ]
    listed = [(api_version, _placed(reader, stated, namespace)) for api_version, stated in removals.listed()]
    searched = list(removals.kinds_to_search(bodies))
    touched = {(key.group_kind, key.namespace) for _, key in (*applied, *listed)}
    touched |= {(kind, name) for kind in searched for name in namespaces}
    yield [
        *_objects(reader, listed, has_deployer),
        *_each(reader, searched, namespaces),
        *(reader.query(SERVICE) if any(map(_claims_an_address, bodies)) else ()),
        *_crd_consequences(reader, bodies, [object_id for _, object_id in listed]),
        *_named_by_admission(reader, bodies, namespaces),
        *_for_references(reader, touched, named),
    ]
    yield [*backends(reader, bodies), *_volumes_at_stake(reader, {key for _, key in applied})]


def backends(reader: Reader, bodies: Iterable[Json] = ()) -> Iterator[Query]:
    """What shows whether each webhook, installed or among these bodies, can answer."""
    installed = (body for kind in (VALIDATING, MUTATING, CRD) for body in reader.state.of_kind(kind).values())
    for body in (*installed, *bodies):
        for config in _client_configs(body):
            namespace, name = dig_text(config, "service", "namespace"), dig_text(config, "service", "name")
            if namespace and name:
                yield from reader.query(NAMESPACE, None, namespace)
                yield from reader.query(SERVICE, namespace, name)
                yield from reader.query(("", "Endpoints"), namespace, name)
                yield from _each(reader, _BEHIND_A_SERVICE, [namespace])


def _for_admission(reader: Reader, kind: GroupKind, namespace: str | None, has_deployer: bool) -> list[Query]:
    """What the plugins read when such an object is written."""
    plugins = [one for one in PLUGINS if one.sees(kind) and (has_deployer or not one.needs_deployer)]
    queries = _each(reader, (read for plugin in plugins for read in plugin.reads), [namespace])
    return [query for query in queries if query.namespace or not query.resource.namespaced]


def _named_by_admission(reader: Reader, bodies: list[Json], namespaces: Collection[str]) -> Iterator[Query]:
    for plugin in PLUGINS:
        for scope in plugin.also_reads(reader.state, bodies, namespaces) if plugin.also_reads else ():
            yield from reader.query((scope.group, scope.kind), scope.namespace, scope.name)


def _for_rollouts(reader: Reader, placed: list[tuple[ObjectId, Json]]) -> Iterator[Query]:
    """What decides whether a workload's pods are admitted, and find a node."""
    workloads = [(key, body) for key, body in placed if key.group_kind in TEMPLATE_PATHS]
    for namespace in dict.fromkeys(key.namespace for key, _ in workloads):
        yield from _for_admission(reader, POD, namespace, has_deployer=False)
        yield from _each(reader, _FOR_SCHEDULING, [namespace])
        yield from reader.query(CONFIG_MAP, "kube-system", "cluster-autoscaler-status")
    for key, body in workloads:
        spec = dig_map(body, *TEMPLATE_PATHS[key.group_kind], "spec")
        ports = (port for container in containers_of(spec) for port in dig_maps(container, "ports"))
        if spec.get("hostNetwork") or any(port.get("hostPort") for port in ports):
            yield from reader.query(DAEMON_SET)


def _for_references(
    reader: Reader, touched: set[tuple[GroupKind, str | None]], named: set[ObjectId]
) -> Iterator[Query]:
    """Who may name what the apply writes or prunes, and who may make what it names and the cluster lacks."""
    linked = {name for kind, name in touched if name and kind in (*REFERRING_KINDS, *_NAMED_BY_OTHERS)}
    yield from _each(reader, (*_REFERRERS, SERVICE, SERVICE_ACCOUNT, CLAIM), linked)
    lacking = {one.namespace for one in named if one[:2] in (SECRET, CONFIG_MAP) and reader.state.lacks(one)}
    yield from _each(reader, (*MAKER_KINDS, *RBAC_KINDS), lacking)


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


def _objects(reader: Reader, wanted: list[tuple[str, ObjectId]], has_deployer: bool) -> Iterator[Query]:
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
        if kind == SERVICE:
            yield from reader.query(SERVICE_CIDR)
        yield from _for_admission(reader, kind, namespace, has_deployer)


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
            yield from _each(reader, RBAC_KINDS, [None])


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
            yield from reader.query(_VOLUME, None, dig_text(claim, "spec", "volumeName"))
            yield from reader.query(STORAGE_CLASS)


def _each(reader: Reader, kinds: Iterable[GroupKind], namespaces: Collection[str | None]) -> list[Query]:
    return [query for kind in kinds for namespace in namespaces for query in reader.query(kind, namespace)]
