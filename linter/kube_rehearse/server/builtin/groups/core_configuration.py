"""ConfigMaps and Secrets."""

import binascii
import json

from kube_rehearse.model.objects import KubeVersion, annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig_map
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import byte_length, either, entries, shape
from kube_rehearse.server.builtin.empty_maps import refuse_if_changed, without_empty
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import immutable
from kube_rehearse.server.context import Context

DATA_LIMIT = 1024 * 1024

_ACCOUNT_NAME = "kubernetes.io/service-account.name"
# By type of Secret: it must have one key of each group.
_REQUIRED_KEYS: dict[str, list[tuple[str, ...]]] = {
    "kubernetes.io/basic-auth": [("username", "password")],
    "kubernetes.io/dockercfg": [(".dockercfg",)],
    "kubernetes.io/dockerconfigjson": [(".dockerconfigjson",)],
    "kubernetes.io/ssh-auth": [("ssh-privatekey",)],
    "kubernetes.io/tls": [("tls.crt",), ("tls.key",)],
}


def _prepare(new: Json, old: Json | None, _context: Context) -> Json:
    return new if old and old.get("immutable") else without_empty(without_empty(new, "data"), "binaryData")


def _fold_string_data(secret: Json, _version: KubeVersion) -> None:
    texts, data = secret.pop("stringData", None), secret.get("data", {})
    if isinstance(texts, Unknown):
        secret["data"] = texts
    elif texts and not isinstance(data, Unknown):
        secret["data"] = data | {key: _encoded(text) for key, text in texts.items()}


def _encoded(text: str) -> str:
    """An unknown stays one, but no longer of a known shape: a variable's neighbours are encoded with it."""
    encoded = binascii.b2a_base64(text.encode(errors="replace"), newline=False).decode()
    return Unknown(encoded) if isinstance(text, Unknown) else encoded


def _decoded_length(encoded: str) -> int:
    return len(encoded.rstrip("=")) * 3 // 4


def _data_fits(body: Json, _path: FieldPath, review: Review) -> None:
    # A quick yes, as no character takes more than four bytes.
    if "binaryData" not in body and 4 * sum(map(len, dig_map(body, "data").values())) <= DATA_LIMIT:
        return
    measures = {
        "data": _decoded_length if body["kind"] == "Secret" else byte_length,
        "binaryData": _decoded_length,
    }
    sizes = {
        key: sum(measure(value) for value in dig_map(body, key).values() if not isinstance(value, Unknown))
        for key, measure in measures.items()
    }
    if (size := sum(sizes.values())) > DATA_LIMIT:
        message = f"must be at most {DATA_LIMIT} bytes in all, and would be {size}"
        review.add(Refusal(Reason.TOO_LARGE, (max(sizes, key=sizes.__getitem__),), message))


def _keys_are_apart(config_map: Json, _path: FieldPath, review: Review) -> None:
    for key in dig_map(config_map, "binaryData"):
        if key in dig_map(config_map, "data"):
            review.refuse(("binaryData", key), "is a key of data too")


def _data_fits_type(secret: Json, _path: FieldPath, review: Review) -> None:
    kind, data = secret["type"], secret.get("data", {})
    if kind == "kubernetes.io/service-account-token" and not annotations_of(secret).get(_ACCOUNT_NAME):
        review.require(("metadata", "annotations", _ACCOUNT_NAME), f"is required when type is {kind}")
    for keys in () if isinstance(data, Unknown) else _REQUIRED_KEYS.get(kind, ()):
        key = keys[0]
        if not any(map(data.__contains__, keys)) or (key == "ssh-privatekey" and not data[key]):
            review.require(("data",), f"must have {either(keys)} when type is {kind}")
        elif key.startswith(".docker") and not isinstance(data[key], Unknown) and not _is_json_map(data[key]):
            review.refuse(("data", key), "must hold a JSON object")


def _is_json_map(encoded: str) -> bool:
    try:
        return isinstance(json.loads(binascii.a2b_base64(encoded).decode(errors="replace")), dict | None)
    except (ValueError, RecursionError):
        return False


def _stays_frozen(_new: Json, old: Json, review: Review) -> None:
    if old.get("immutable") is True:
        for key in ("immutable", "data", "binaryData"):
            refuse_if_changed(key, "cannot be changed once immutable is true", review)


_KEYS = entries(formats.CONFIG_KEY)

DEFAULTERS = {"Secret": _fold_string_data}
KINDS = {
    "ConfigMap": Kind(
        check=shape({"data": _KEYS, "binaryData": _KEYS}, _keys_are_apart, _data_fits),
        update=[_stays_frozen],
        prepare=_prepare,
    ),
    "Secret": Kind(
        check=shape({"data": _KEYS}, _data_fits_type, _data_fits),
        update=[immutable("type"), _stays_frozen],
        prepare=_prepare,
    ),
}
