"""From the built manifests to the objects that kustomize-controller sends."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.flux.ownership import Owner, marks_of
from kube_rehearse.appliers.gitops.metadata import settled_id
from kube_rehearse.manifests.gitops.flux.post_build import PostBuilt, post_build, variable_sources
from kube_rehearse.model.objects import CRD, SECRET, ObjectId, id_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_text, with_value, without

_CLIENT_CONFIG = ("spec", "conversion", "webhook", "clientConfig")
_NAMELESS = Refusal(
    Reason.SYNC_REFUSED,
    ("metadata", "generateName"),
    "cannot stand in for a name, so the build fails",
    hint="give it a name; kustomize.toolkit.fluxcd.io/force: enabled runs a Job again when it changes",
)


@dataclass(slots=True)
class Built:
    id: ObjectId
    body: Json
    manifest: Manifest
    refusals: tuple[Refusal, ...]
    """What the controller holds against it before it sends anything."""


def build(replay: Replay) -> tuple[list[Built], Owner]:
    spec = dig_map(replay.application, "spec")
    namespace = dig_text(spec, "targetNamespace") or replay.namespace
    finished = _post_build(replay)
    objects = []
    seen: set[tuple[str, ObjectId]] = set()
    for manifest, sent in zip(replay.input.manifests, finished.manifests, strict=True):
        body, refusals = sent.body, list(sent.refusals) if isinstance(sent, PostBuilt) else []
        # kustomize compares before any variable is filled in, and takes no namespace as `default`.
        stated = id_of(manifest.body)
        key = (body["apiVersion"], stated._replace(namespace=stated.namespace or "default"))
        if stated.name and key in seen:
            refusals.append(
                Refusal(Reason.DUPLICATE, (), "has the same id as the first, which kustomize refuses")
            )
        seen.add(key)
        if replay.application and "decryption" not in spec and _is_encrypted(stated, body):
            refusals.append(_not_decrypted())
        object_id = settled_id(replay, body, namespace)
        if not object_id.name and dig_text(body, "metadata", "generateName"):
            refusals.append(_NAMELESS)
        objects.append(Built(object_id, _normalised(object_id, body), manifest, tuple(refusals)))
    owner = Owner(replay, [each.id for each in objects])
    for each in objects:
        each.body = owner.stamp(each.body, each.id)
        each.refusals += owner.rivals(each.id)
    return objects, owner


def _post_build(replay: Replay) -> Input:
    kustomization, state = replay.application or {}, replay.server.state
    # A base may hold only this Kustomization's objects; with a kubeConfig the sources are in another cluster.
    if replay.server.accepts_all or state.basis is Basis.BASE or dig_map(kustomization, "spec", "kubeConfig"):
        return post_build(replay.input, kustomization, lambda _: None, lambda _: False)

    def lacks(source: ObjectId) -> bool:
        return bool(source.namespace) and state.lacks(source)

    for source, is_optional in variable_sources(kustomization):
        if not is_optional and lacks(source):
            message = f"postBuild.substituteFrom names {source}, which does not exist, so the build fails"
            hint = "create it from another Kustomization that this one dependsOn, or mark it `optional: true`"
            refusal = Refusal(Reason.SYNC_REFUSED, (), message, culprit=source, hint=hint)
            replay.refusals.append(unless_dependency(replay, refusal))
    return post_build(replay.input, kustomization, state.get, lacks)


def unless_dependency(replay: Replay, refusal: Refusal) -> Refusal:
    """What the cluster lacks now may come with the same commit, from a Kustomization that goes first."""
    if dig(replay.application, "spec", "dependsOn"):
        return refusal.only_if("a Kustomization in dependsOn may create what is missing")
    return refusal


def _is_encrypted(object_id: ObjectId, body: Json) -> bool:
    if object_id.group_kind != SECRET or "decrypt=disabled" in marks_of(body):
        return False
    values = (*dig_map(body, "data").values(), *dig_map(body, "stringData").values())
    return any(isinstance(value, Unknown) and value.startswith("ENC[") for value in values)


def _not_decrypted() -> Refusal:
    message = "is encrypted with SOPS, and the Kustomization has no spec.decryption"
    hint = "set spec.decryption.provider to `sops`; the controller then needs access to the key"
    return Refusal(Reason.SYNC_REFUSED, (), message, hint=hint).only_if(
        "a parent Kustomization may patch it in"
    )


def _normalised(object_id: ObjectId, body: Json) -> Json:
    if object_id.group_kind == CRD:
        bundle = dig(body, *_CLIENT_CONFIG, "caBundle")
        if type(bundle) is str and not _is_certificate(bundle):
            return with_value(body, _CLIENT_CONFIG, without(dig_map(body, *_CLIENT_CONFIG), "caBundle"))
        return body
    if object_id.group_kind == SECRET:
        body = _with_plain_data_encoded(body)
    return without(body, "status") if "status" in body else body


def _is_certificate(bundle: str) -> bool:
    try:
        return b"BEGIN CERTIFICATE" in b64decode(bundle)
    except ValueError:
        return False


def _with_plain_data_encoded(secret: Json) -> Json:
    """Flux sends `stringData` as `data`, so it owns those keys and a dropped one is removed."""
    plain = dig_map(secret, "stringData")
    if not plain or not all(isinstance(value, str) for value in plain.values()):
        return secret
    data: Any = secret.get("data") or {}
    if not isinstance(data, dict):
        return secret
    encoded = {
        key: Unknown(value)
        if isinstance(value, Unknown)
        else b64encode(value.encode(errors="replace")).decode()
        for key, value in plain.items()
    }
    return {**without(secret, "stringData"), "data": {**data, **encoded}}
