"""Values that are filled in or decrypted before the apply, so that we cannot see them."""

from collections.abc import Callable
from typing import Any

from kube_rehearse.model.values import Placeholder, Unknown, without

ENCRYPTED = "ENC[AES256_GCM,"


def with_unknowns(value: Any, text: str) -> Any:
    """`text` is what the value was read from; looking there first spares most documents the walk."""
    if ENCRYPTED in text and isinstance(value, dict):
        value = _with_strings(without(value, "sops"), _encrypted)
    return _with_strings(value, _placeholder) if "${" in text else value


def is_encrypted(text: str) -> bool:
    return text.startswith(ENCRYPTED)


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
