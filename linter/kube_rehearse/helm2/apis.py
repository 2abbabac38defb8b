"""Moves a stored manifest off the API versions that the server no longer serves.

Helm reads every object of the stored manifest before an upgrade, and gives up at one that it cannot map.
"""

import re
from typing import Any, NamedTuple

from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import KubeVersion, id_of
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text, with_value, without
from kube_rehearse.model.workloads import pod_labels_of
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

_SEPARATOR = re.compile(r"(?m)^(---[ \t\r]*(?:#.*)?\n)")
_API_VERSION_LINE = re.compile(r"(?m)^apiVersion:.*")
_LEADING_COMMENTS = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
# These need more than a new name to be valid, which matters only to a rollback.
_RESHAPED_KINDS = (
    "CustomResourceDefinition",
    "HorizontalPodAutoscaler",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
)


class Updated(NamedTuple):
    text: str
    notes: list[str]


def update_apis(manifest: str, version: KubeVersion) -> Updated:
    """Every other document stays as it is. ValueError if the manifest is not YAML."""
    notes: list[str] = []
    pieces = [_update_document(piece, version, notes) for piece in _SEPARATOR.split(manifest)]
    return Updated("".join(pieces), notes)


def _update_document(text: str, version: KubeVersion, notes: list[str]) -> str:
    try:
        documents = parse_documents(text, "the manifest")
    except CannotRunError:
        raise ValueError("its stored manifest is not YAML") from None
    updated = [_update(document, version, notes) for document in documents]
    if updated == documents:
        return text
    if len(documents) == 1 and updated[0] and _API_VERSION_LINE.search(text):
        api_version = updated[0]["apiVersion"]
        if updated[0] == {**documents[0], "apiVersion": api_version}:
            return _API_VERSION_LINE.sub(f"apiVersion: {api_version}", text)
    comments = "".join(_LEADING_COMMENTS.findall(text)[:1])
    # Helm takes a stream that starts with a brace for JSON, so a comment comes first.
    return (comments or "# Updated API\n") + "---\n".join(f"{as_json(body, 2)}\n" for body in updated if body)


def _update(body: Any, version: KubeVersion, notes: list[str]) -> Any:
    """None for a kind that is gone for good."""
    kind, old = dig_text(body, "kind"), dig_text(body, "apiVersion")
    if kind.endswith("List") and isinstance(body.get("items"), list):
        items = (_update(item, version, notes) for item in body["items"])
        return {**body, "items": [item for item in items if item is not None]}
    new = _served_version(old, kind, version)
    if new == old:
        return body
    if new is None:
        notes.append(f"{id_of(body)}: {old} has no successor, so it leaves the manifest")
        return None
    caution = " (its fields stay in the old form, so a rollback to it may be refused)"
    notes.append(f"{id_of(body)}: {old} becomes {new}{caution if kind in _RESHAPED_KINDS else ''}")
    body = {**body, "apiVersion": new}
    if new == "apps/v1" and not dig(body, "spec", "selector") and pod_labels_of(body):
        # The old versions took the selector from the pod's labels.
        return with_value(body, ("spec", "selector"), {"matchLabels": pod_labels_of(body)})
    return {**body, "spec": _ingress_v1(body.get("spec"))} if kind == "Ingress" else body


def _served_version(api_version: str, kind: str, version: KubeVersion) -> str | None:
    current: str | None = api_version
    while (
        current
        and (known := BUILTIN_KINDS.get((current, kind)))
        and known.removed
        and known.removed <= version
    ):
        current = known.replacement
    return current


def _ingress_v1(spec: Any) -> Any:
    if not isinstance(spec, dict):
        return spec
    converted: Json = without(spec, "backend")
    if spec.get("backend"):
        converted["defaultBackend"] = _backend_v1(dig_map(spec, "backend"))
    if isinstance(spec.get("rules"), list):
        converted["rules"] = list(map(_rule_v1, spec["rules"]))
    return converted


def _rule_v1(rule: Any) -> Any:
    paths = [
        {"pathType": "ImplementationSpecific", **path, "backend": _backend_v1(dig_map(path, "backend"))}
        for path in dig_maps(rule, "http", "paths")
    ]
    return with_value(rule, ("http", "paths"), paths) if paths else rule


def _backend_v1(backend: Json) -> Json:
    if "serviceName" not in backend:
        return backend
    port = backend.get("servicePort")
    return {
        "service": {
            "name": backend["serviceName"],
            "port": {"name" if isinstance(port, str) else "number": port},
        }
    }
