"""An Application's inline Helm values and parameters, as arguments of `--set`."""

import re
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Json, dig_maps, dig_text

_TYPED_BY_HELM = re.compile(r"true|false|null|0|[-+]?[1-9][0-9]*|[-+][0-9]+", re.IGNORECASE)


def as_set_arguments(helm: Json) -> list[str] | None:
    """None if `--set` would give some value another type, or cannot say it at all."""
    try:
        inline: object = helm.get("valuesObject") or next(
            iter(parse_documents(dig_text(helm, "values"), "")), {}
        )
    except CannotRunError:
        return None
    if helm.get("fileParameters") or not isinstance(inline, dict):
        return None
    arguments = [one for key, value in inline.items() for one in _flattened(_escaped(key), value)]
    arguments += map(_parameter, dig_maps(helm, "parameters"))
    return None if None in arguments else list(filter(None, arguments))


def _flattened(key: str, value: Any) -> Iterator[str | None]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flattened(f"{key}.{_escaped(name)}", item)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _flattened(f"{key}[{index}]", item)
    elif isinstance(value, str) and not _TYPED_BY_HELM.fullmatch(value):
        yield f"{key}=" + re.sub(r"[\\,{]", r"\\\g<0>", value)
    elif isinstance(value, int | None):
        yield f"{key}={'null' if value is None else str(value).lower()}"
    else:
        yield None


def _escaped(key: str) -> str:
    return re.sub(r"[\\.,=\[]", r"\\\g<0>", key)


def _parameter(parameter: Json) -> str | None:
    """Argo CD passes these to `--set` itself, with the commas escaped unless the value is a list."""
    value = dig_text(parameter, "value")
    if "ARGOCD_" in value or (parameter.get("forceString") and _TYPED_BY_HELM.fullmatch(value)):
        return None
    is_list = value.startswith("{") and value.endswith("}")
    return f"{dig_text(parameter, 'name')}=" + (value if is_list else re.sub(r"(?<!\\),", r"\\,", value))
