"""A HelmRelease's values, put together as helm-controller does."""

import base64
import hmac
import os
import re
from typing import Any, NamedTuple

from kube_rehearse.following.application import Surroundings
from kube_rehearse.manifests.charts.request import Values
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.manifests.unknowns import with_unknowns
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import SECRET, ObjectId, id_of
from kube_rehearse.model.values import (
    Json,
    Placeholder,
    Unknown,
    dig,
    dig_map,
    dig_maps,
    dig_text,
    with_value,
)

_SALT = os.urandom(16)
_SPECIAL_TO_SET = re.compile(r"[\\,\[\]{}]")
_UNESCAPED_DOT = re.compile(r"(?<!\\)\.")


class ReleaseValues(NamedTuple):
    layers: tuple[Values, ...]
    settings: tuple[tuple[str, str], ...]
    """What each `targetPath` sets, as Helm's --set flags."""
    has_secret: bool


def values_of(release: Json, around: Surroundings) -> ReleaseValues:
    """Later `valuesFrom` win, and inline values win over them, but not over a nested `targetPath`."""
    inline, references = dig_map(release, "spec", "values"), dig_maps(release, "spec", "valuesFrom")
    layers: list[Values] = []
    at_paths: list[tuple[Json, str]] = []
    for reference in references:
        text = _text_of(reference, id_of(release).namespace, around)
        if text is not None and dig_text(reference, "targetPath"):
            at_paths.append((reference, text))
        elif text is not None:
            layers.append(layer := _parsed(reference, text))
            at_paths = [one for one in at_paths if not _is_replaced(_keys(one[0]), layer, inline)]
    layers.append(inline)
    settings = []
    for reference, text in at_paths:
        keys = _keys(reference)
        if len(keys) == 1 and keys[0] in inline:
            continue
        if isinstance(text, Unknown) or _is_secret(reference):
            # A path through a list cannot be set by a mapping, so then more than one value is unknown.
            is_plain = "[" not in dig_text(reference, "targetPath")
            layers.append(with_value({}, keys, _hidden(text)) if is_plain else Unknown(keys[0]))
        else:
            settings.append(_setting(reference, text))
    return ReleaseValues(tuple(layers), tuple(settings), any(map(_is_secret, references)))


def _is_secret(reference: Json) -> bool:
    return dig_text(reference, "kind") == SECRET[1]


def _keys(reference: Json) -> tuple[str, ...]:
    return tuple(key.replace("\\", "") for key in _UNESCAPED_DOT.split(dig_text(reference, "targetPath")))


def _is_replaced(keys: tuple[str, ...], later: Values, inline: Json) -> bool:
    """The controller writes a `targetPath` into the inline values where those hold its first key."""
    return keys[0] not in inline and dig(later, *keys) is not None


def _text_of(reference: Json, namespace: str | None, around: Surroundings) -> str | None:
    """None for what is optional and missing. Anything else that is missing may be made at run time."""
    object_id = ObjectId("", dig_text(reference, "kind"), namespace, dig_text(reference, "name"))
    key, is_optional = dig_text(reference, "valuesKey") or "values.yaml", reference.get("optional") is True
    found = around.find(object_id, is_optional=is_optional)
    body = found.body if found else {}
    plain = dig(body, "stringData" if _is_secret(reference) else "data", key)
    if isinstance(plain, str):
        return plain
    if isinstance(encoded := dig(body, "data", key), Unknown):
        return encoded
    if isinstance(encoded, str):
        try:
            return base64.b64decode(encoded).decode(errors="replace")
        except ValueError:
            return Unknown(f"{object_id} {key}")
    return None if is_optional else Unknown(f"{object_id} {key}")


def _parsed(reference: Json, text: str) -> Values:
    if isinstance(text, Unknown) and not isinstance(text, Placeholder):
        return text
    name = f"{dig_text(reference, 'kind')} {dig_text(reference, 'name')}"
    values: object = next(iter(parse_documents(str(text), name)), {})
    if not isinstance(values, dict):
        raise CannotRunError(f"the values in {name} are not a mapping")
    layer: Json = _hidden(values) if _is_secret(reference) else with_unknowns(values, text)
    return layer


def _hidden(value: Any) -> Any:
    """A chart may put a Secret's text anywhere, so it gets a stand-in that differs where the text does."""
    if isinstance(value, dict):
        return {key: _hidden(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_hidden, value))
    if isinstance(value, str) and value and not isinstance(value, Unknown):
        return Unknown(hmac.digest(_SALT, value.encode(errors="replace"), "sha256").hex()[:12])
    return value


def _setting(reference: Json, text: str) -> tuple[str, str]:
    path = dig_text(reference, "targetPath")
    if reference.get("literal") is True:
        return "set-string", f"{path}=" + _SPECIAL_TO_SET.sub(r"\\\g<0>", text)
    if text[:1] in ("'", '"') and text.endswith(text[0]):
        return "set-string", f"{path}=" + text.strip("'\"")
    return "set", f"{path}={text}"
