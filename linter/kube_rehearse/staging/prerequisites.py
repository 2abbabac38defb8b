"""What an object needs in place, though the server does not check it: pods do not start without it."""

from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.model.objects import RBAC_GROUP, SERVICE_ACCOUNT, ObjectId
from kube_rehearse.model.references import made_by, references_of
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import JOB, ROLLING_KINDS, account_of

_CERTIFICATE = ("cert-manager.io", "Certificate")


def prerequisites(objects: dict[ObjectId, Json]) -> Iterator[tuple[ObjectId, ObjectId]]:
    """Pairs of these objects: one that is needed, and one that needs it."""
    providers: dict[ObjectId, list[ObjectId]] = defaultdict(list)
    for key, body in objects.items():
        for provided in (key, *_provided_by(key, body)):
            providers[provided].append(key)
    for key, body in objects.items():
        for needed in dict.fromkeys(_needed_by(key, body)):
            yield from ((provider, key) for provider in providers.get(needed, ()))


def _provided_by(key: ObjectId, body: Json) -> Iterator[ObjectId]:
    """A Certificate stands for its Secret, and a binding for part of each account that it names."""
    yield from made_by(key, body)
    if key.group == RBAC_GROUP:
        for subject in dig_maps(body, "subjects"):
            if subject.get("kind") == "ServiceAccount":
                namespace = dig_text(subject, "namespace") or key.namespace
                yield ObjectId(*SERVICE_ACCOUNT, namespace, dig_text(subject, "name"))


def _needed_by(key: ObjectId, body: Json) -> Iterator[ObjectId]:
    if key.group_kind in (*ROLLING_KINDS, JOB):
        yield from (reference.target for reference in references_of(key, body))
        yield account_of(key, body)
    elif key.group_kind == _CERTIFICATE:
        yield _referred_to(key, dig_map(body, "spec", "issuerRef"), "Issuer")
    elif key.group == RBAC_GROUP and dig(body, "roleRef"):
        yield _referred_to(key, dig_map(body, "roleRef"), "Role")


def _referred_to(key: ObjectId, reference: Json, namespaced_kind: str) -> ObjectId:
    kind = dig_text(reference, "kind") or namespaced_kind
    namespace = key.namespace if kind == namespaced_kind else None
    return ObjectId(key.group, kind, namespace, dig_text(reference, "name"))
