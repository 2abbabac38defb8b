"""Takes out of an object whatever would give a Secret's value away. Not even a length or a hash stays."""

import re
from typing import Any

import orjson

from kube_rehearse.cluster.releases import is_record
from kube_rehearse.model.display import PUBLIC_SECRET_ANNOTATION, PUBLIC_SECRET_FIELDS
from kube_rehearse.model.objects import LAST_APPLIED, id_of
from kube_rehearse.model.values import Json, Unknown

MASK = Unknown("(masked)")

_DIGEST = re.compile(r"checksum|hash|digest|sha\d|md5", re.IGNORECASE)
_SENSITIVE = re.compile(r"secret|credential|password|token", re.IGNORECASE)
_MAY_NEED_MASKING = (b"secret", b"credential", b"password", b"token", b"helm", b"tiller")


def masked(body: Json, *, keep_checksums: bool = False) -> Json:
    """Secrets and release records lose their values, also where another object embeds one.

    Annotations such as `checksum/secret` go too: a weak password can be found from its checksum.
    """
    text = orjson.dumps(body).lower()
    if not any(word in text for word in _MAY_NEED_MASKING):
        return body
    result: Json = _scrub(body, keep_checksums)
    return result


def _scrub(value: Any, keep_checksums: bool) -> Any:
    if isinstance(value, list):
        return [_scrub(item, keep_checksums) for item in value]
    if not isinstance(value, dict):
        return value
    if "kind" in value and _is_confidential(value):
        return _mask_secret(value)
    return {
        key: _scrub_annotations(item, keep_checksums)
        if key == "annotations" and isinstance(item, dict)
        else _scrub(item, keep_checksums)
        for key, item in value.items()
    }


def _is_confidential(value: Json) -> bool:
    if value["kind"] != "Secret":
        return value["kind"] == "ConfigMap" and is_record(id_of(value), value)
    # With neither metadata nor data it is only a reference to a Secret.
    return value.get("apiVersion", "v1") == "v1" and not value.keys().isdisjoint(
        ("metadata", "data", "stringData")
    )


def _scrub_annotations(annotations: Json, keep_checksums: bool) -> Json:
    scrubbed = dict(annotations)
    for key, text in annotations.items():
        if not keep_checksums and _DIGEST.search(key) and _SENSITIVE.search(key):
            scrubbed[key] = _mask_all(text)
        elif (copy := _embedded_object(text)) and (clean := _scrub(copy, keep_checksums)) != copy:
            scrubbed[key] = _as_annotation(clean)
    return scrubbed


def _mask_secret(secret: Json) -> Json:
    result = {
        key: value if key in PUBLIC_SECRET_FIELDS else _mask_all(value) for key, value in secret.items()
    }
    if isinstance(metadata := secret.get("metadata"), dict):
        result["metadata"] = metadata = dict(metadata)
        if isinstance(labels := metadata.get("labels"), dict):
            metadata["labels"] = {key: MASK if _DIGEST.search(key) else labels[key] for key in labels}
        if isinstance(notes := metadata.get("annotations"), dict):
            metadata["annotations"] = {key: _mask_annotation(key, notes[key]) for key in notes}
    return result


def _mask_annotation(key: str, text: Any) -> Any:
    if key == LAST_APPLIED and (applied := _embedded_object(text)):
        # Its keys still say which fields the next apply removes.
        return _as_annotation(_mask_secret(applied))
    return text if PUBLIC_SECRET_ANNOTATION.match(key) else _mask_all(text)


def _mask_all(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: None if item is None else MASK for key, item in value.items()}
    return None if value is None else MASK


def _embedded_object(text: Any) -> Json | None:
    if not isinstance(text, str) or not text.lstrip().startswith("{"):
        return None
    try:
        parsed: Json = orjson.loads(text.encode())
    except orjson.JSONDecodeError:
        return None
    return parsed


def _as_annotation(body: Json) -> Unknown:
    return Unknown(orjson.dumps(body, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE).decode())
