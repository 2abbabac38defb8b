"""The sets of parameters that generators give: nested for Go templates, and flat text for the plain style."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from kube_rehearse.following.argo.templates import GenerationError
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Json


def flattened(parameters: Json) -> dict[str, str]:
    """With keys such as `cluster.zones.0`, and each value as Go prints it."""
    return dict(_leaves(parameters, ""))


def mappings_in(text: str | bytes, where: str) -> list[Json]:
    """The mapping or the list of mappings in a YAML or JSON text. An empty text is an empty mapping."""
    try:
        value: Any = next(iter(parse_documents(text, where)), {})
    except CannotRunError as error:
        raise GenerationError(str(error), "Correct that text.") from None
    found = value if isinstance(value, list) else [value]
    if not all(isinstance(one, dict) for one in found):
        raise GenerationError(f"{where} holds neither a mapping nor a list of mappings", "Correct that text.")
    return found


def _leaves(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, _as_go_prints(value)


def _as_go_prints(value: Any) -> str:
    """Every number has become a float64 on its way through JSON."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return "<nil>" if value is None else str(value).lower()
    if abs(value) < 1e6:
        return repr(float(value)).removesuffix(".0")
    digits, _, exponent = f"{Decimal(repr(float(value))).normalize():e}".partition("e")
    return f"{digits}e{int(exponent):+03d}"
