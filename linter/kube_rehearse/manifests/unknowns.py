"""Values that are filled in or decrypted before the apply, so that we cannot see them."""

from collections.abc import Callable
from typing import Any

from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.values import Placeholder, Unknown, without

ENCRYPTED = "ENC[AES256_GCM,"
# argocd-vault-plugin fills in `<path:kv/data/app#key>`, and plain `<key>` where an annotation gives the path.
_VAULT_PATH, _VAULT_ANNOTATION = "<path:", "avp.kubernetes.io/path"
_VAULT_REFERENCE = lazy_pattern(r"<path:[^<>#\s]+#[^<>]+>")
_VAULT_REFERENCE_OR_KEY = lazy_pattern(rf"{_VAULT_REFERENCE.pattern}|<[\w.-]+(?: *\|[^<>]*)?>")

SIGNS = (ENCRYPTED, "${", _VAULT_PATH, _VAULT_ANNOTATION)
"""A text with none of these has no unknown value."""


def with_unknowns(value: Any, text: str) -> Any:
    """`text` is what the value was read from; looking there first spares most documents the walk."""
    if ENCRYPTED in text and isinstance(value, dict):
        value = _with_strings(without(value, "sops"), _encrypted)
    if _VAULT_PATH in text or _VAULT_ANNOTATION in text:
        reference = _VAULT_REFERENCE_OR_KEY if _VAULT_ANNOTATION in text else _VAULT_REFERENCE
        value = _with_strings(value, lambda one: Unknown(one) if reference.search(one) else one)
    return _with_strings(value, _placeholder) if "${" in text else value


def is_encrypted(text: str) -> bool:
    return text.startswith(ENCRYPTED)


def refers_to_vault(text: str) -> bool:
    return _VAULT_REFERENCE_OR_KEY.search(text) is not None


def _encrypted(text: str) -> str:
    return Unknown(text) if is_encrypted(text) else text


def _placeholder(text: str) -> str:
    is_open = "${" in text and not isinstance(text, Unknown) and Placeholder.VARIABLE.search(text)
    return Placeholder(text) if is_open else text


def _with_strings(value: Any, convert: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_strings(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_strings(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value
