"""Values that are filled in or decrypted before the apply, so that we cannot see them."""

from collections.abc import Callable
from typing import Any

from kube_rehearse.model.values import Json, Placeholder, Unknown, without

_ENCRYPTED = "ENC[AES256_GCM,"


def with_unknowns(body: Json, text: str) -> Json:
    """`text` is what the body was read from; looking there first spares most objects the walk."""
    if _ENCRYPTED in text:
        body = _with_strings(without(body, "sops"), _encrypted)
    return _with_strings(body, _placeholder) if "${" in text else body


def is_encrypted(text: str) -> bool:
    return text.startswith(_ENCRYPTED)


def _encrypted(text: str) -> str:
    return Unknown(text) if is_encrypted(text) else text


def _placeholder(text: str) -> str:
    return Placeholder(text) if "${" in text and Placeholder.VARIABLE.search(text) else text


def _with_strings(value: Any, convert: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_strings(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_strings(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value
