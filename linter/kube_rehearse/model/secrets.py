"""The one place that decides what is confidential. Reports, excerpts, diffs and snapshots all ask here."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import orjson

from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION, HELM_RELEASE
from kube_rehearse.model.objects import CRD, id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.values import Json, dig_text

Hide = Callable[[FieldPath, Any], Any]
"""Gives what stands in for the confidential value at a path."""

_PUBLIC_FIELDS = ("type", "immutable", "apiVersion", "kind")
# Other tools copy a Secret, or a hash of it, into annotations of their own.
_PUBLIC_ANNOTATION = lazy_pattern(
    r"(meta\.)?helm\.sh/|argocd\.argoproj\.io/|applyset\.kubernetes\.io/|kubernetes\.io/service-account\."
    r"|kustomize\.toolkit\.fluxcd\.io/(prune|force|ssa|reconcile|substitute)$"
)
_DIGEST = lazy_pattern(r"checksum|hash|digest|sha\d|md5", re.IGNORECASE)
_SENSITIVE_WORDS = (b"secret", b"stringdata", b"credential", b"password", b"token")
_OF_A_SECRET = lazy_pattern("secret|credential|password|token", re.IGNORECASE)

# These hold values for a chart or a build, which may make a Secret of any of them.
HOLDERS_OF_VALUES = (HELM_RELEASE, FLUX_KUSTOMIZATION, ARGO_APPLICATION, ("argoproj.io", "ApplicationSet"))
_CREDENTIAL = (
    r"(?:pass(?:word|wd|phrase)?|token|credential|(?<!existing)secret"
    r"|(?:api|secret|access|private|license|encryption|auth)[-_]?key)s?"
)
_CREDENTIAL_KEY = lazy_pattern(rf"{_CREDENTIAL}$", re.IGNORECASE)
_CREDENTIAL_IN_TEXT = lazy_pattern(rf"""{_CREDENTIAL}["']?[:=](?! *(?:true|false)\b)""", re.IGNORECASE)
_SECRET_KIND = r"""kind\\*["']?\s*:\s*\\*["']?secret(?:s|list)?\b"""
_SECRET_IN_TEXT = lazy_pattern(rf"{_SECRET_KIND}|stringData|secretGenerator", re.IGNORECASE)
_SECRET_OR_ODD_KIND = lazy_pattern(rf"""{_SECRET_KIND}|kind["']?\s*:\s*[^\w\s"']""")
_DATA_IN_TEXT = lazy_pattern(
    r"""/(?:string)?data\b|(?:\b|string|\\n)(?:data|literals)\\*["']?\s*:""", re.IGNORECASE
)

_VALID_KEY = lazy_pattern(r"[-._a-zA-Z0-9]{1,253}")
_ENCODED_LINE = lazy_pattern(r"(?=.*\d)[a-zA-Z0-9]{40,}")


def concealed(body: Json, hide: Hide, *, keep_checksums: bool = False) -> Json:
    """The object with each confidential value replaced."""
    kind = id_of(body).group_kind
    holds_values = kind in HOLDERS_OF_VALUES
    # A CRD only describes such fields. The search for words spares most objects the walk.
    if kind == CRD or not (holds_values or is_secret(body) or _has_sensitive_word(body)):
        return body
    result: Json = _Walk(hide, keep_checksums, holds_values).value(body, ())
    return result


def confidential_values(body: Json, *, keep_checksums: bool = False) -> dict[FieldPath, Any]:
    found: dict[FieldPath, Any] = {}
    concealed(body, found.__setitem__, keep_checksums=keep_checksums)
    return found


def is_secret(value: Json) -> bool:
    """Also where its kind or API version is mistyped, as that makes the values no less secret."""
    kind, api_version = dig_text(value, "kind").strip().lower(), dig_text(value, "apiVersion")
    has_data = "data" in value or "stringData" in value
    if kind in ("secret", "secrets"):
        # With neither metadata nor data it is a reference. With a dot in its group it is a custom kind.
        return has_data or ("metadata" in value and "." not in api_version)
    return has_data and api_version == "v1" and kind != "configmap"


def concealed_secret(secret: Json, hide: Hide, path: FieldPath = ()) -> Json:
    """Anything in a Secret may be its value, a misspelt `data` too, except the fields known not to be."""
    result = dict(secret)
    for field, value in secret.items():
        at = (*path, field)
        if field == "metadata" and isinstance(value, dict):
            result[field] = {key: _secret_metadata(key, value[key], hide, (*at, key)) for key in value}
        elif field not in _PUBLIC_FIELDS or isinstance(value, dict | list):
            result[field] = _by_key(value, hide, at)
    return result


def confidential_keys(body: Json) -> list[str]:
    """Those keys of the object's Secrets that may really be values."""
    keys: list[str] = []
    for path, value in confidential_values(body).items():
        if isinstance(value, dict) and has_invalid_key(value):
            keys += value
        elif path[-2:-1] in (("data",), ("stringData",)) and not is_key_name(str(path[-1])):
            keys.append(str(path[-1]))
    return keys


def is_key_name(key: str) -> bool:
    return _VALID_KEY.fullmatch(key) is not None and not _ENCODED_LINE.fullmatch(key)


def has_invalid_key(data: Json) -> bool:
    return not all(map(_VALID_KEY.fullmatch, data))


def may_hold_secret(text: str) -> bool:
    """For text that may not parse, or that a program might quote."""
    # A search that ignores case is thirty times as slow as one in lower-case text.
    lowered = text.lower()
    return (
        "stringdata" in lowered or "secretgenerator" in lowered or bool(_SECRET_OR_ODD_KIND.search(lowered))
    )


def names_credential(text: str) -> bool:
    """Whether it sets a key such as `password`."""
    return _CREDENTIAL_IN_TEXT.search(text) is not None


def sets_data(text: str) -> bool:
    return _DATA_IN_TEXT.search(text) is not None


def embedded_object(text: Any) -> Json | None:
    """The copy of an object that an annotation such as last-applied-configuration holds."""
    if not isinstance(text, str) or not text.lstrip().startswith("{"):
        return None
    try:
        parsed: Json = orjson.loads(text.encode())
        orjson.dumps(parsed)  # it refuses what is nested too deep to walk
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return parsed


@shortcut(gives_up=True)
def _has_sensitive_word(body: Json) -> bool:
    return any(map(orjson.dumps(body).lower().__contains__, _SENSITIVE_WORDS))


def _by_key(value: Any, hide: Hide, path: FieldPath) -> Any:
    """A mapping keeps its keys, which say what changes and what a pod may refer to.

    Not where one is invalid: kustomize takes each line of a PEM key in an env file for a key.
    """
    if isinstance(value, dict) and not has_invalid_key(value):
        return {key: hide((*path, key), item) for key, item in value.items()}
    return hide(path, value)


def _secret_metadata(field: str, value: Any, hide: Hide, path: FieldPath) -> Any:
    if field in ("data", "stringData") or (field == "annotations" and not isinstance(value, dict)):
        return _by_key(value, hide, path)
    if field not in ("annotations", "labels") or not isinstance(value, dict):
        return value
    return {
        key: hide((*path, key), item)
        if (_DIGEST.search(key) if field == "labels" else not _PUBLIC_ANNOTATION.match(key))
        else item
        for key, item in value.items()
    }


class _Walk(NamedTuple):
    hide: Hide
    keep_checksums: bool
    holds_values: bool

    def value(self, value: Any, path: FieldPath) -> Any:
        if isinstance(value, list):
            return [self.value(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return self.hide(path, value) if isinstance(value, str) and self._text(value, path) else value
        if is_secret(value):
            return concealed_secret(value, self.hide, path)
        return {
            key: _by_key(item, self.hide, (*path, key))
            if self._field(value, key, path)
            else self.value(item, (*path, key))
            for key, item in value.items()
        }

    def _field(self, holder: Json, key: str, path: FieldPath) -> bool:
        if key in ("stringData", "secretGenerator"):
            return True
        if key == "data" and isinstance(holder[key], dict):
            return any("secret" in str(part).lower() for part in path)
        if path[-1:] == ("annotations",) and _DIGEST.search(key) and _OF_A_SECRET.search(key):
            # A weak password can be found from its checksum.
            return not self.keep_checksums
        if not self.holds_values or path[:1] != ("spec",) or isinstance(holder[key], bool):
            return False
        return _CREDENTIAL_KEY.search(dig_text(holder, "name") if key == "value" else key) is not None

    def _text(self, text: str, path: FieldPath) -> bool:
        """Text may be a manifest, a patch or a values file."""
        if path[-2:-1] == ("annotations",) and (copy := embedded_object(text)):
            return bool(confidential_values(copy, keep_checksums=self.keep_checksums))
        is_value = self.holds_values and path[0] == "spec"
        if is_value and names_credential(text):
            return True
        # A patch need not say that it is for a Secret.
        return bool((is_value and path[-1] == "patch") or _SECRET_IN_TEXT.search(text)) and sets_data(text)
