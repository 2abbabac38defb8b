"""Fills in an ApplicationSet's templates, in the plain `{{name}}` style or as Go templates."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kube_rehearse.manifests.unknowns import ENCRYPTED
from kube_rehearse.model.values import Json, Unknown, dig, dig_list

_PLAIN_TAG = re.compile(r"\{\{(.*?)(\}\}|\Z)", re.DOTALL)
_FIELD_ACTION = re.compile(r"\{\{ *((?:\.[A-Za-z_]\w*)+) *\}\}")
_PLACE_IN_OUR_CHART = re.compile(r"\S*/templates/\S*")
_NO_VALUE = "<no value>"
_INDEX_OF_TEXT_MAP = re.compile(r"\bindex +\$?\.(?:metadata\.(?:labels|annotations)|values) ")


class GenerationError(Exception):
    """Why an ApplicationSet's Applications cannot be listed, and what the user can do about it."""

    def __init__(self, cause: str, remedy: str = "Correct the ApplicationSet.") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


class Templating(NamedTuple):
    is_go: bool
    missing_key_is_error: bool

    @classmethod
    def of(cls, application_set: Json) -> "Templating":
        options = dig_list(application_set, "spec", "goTemplateOptions")
        return cls(dig(application_set, "spec", "goTemplate") is True, "missingkey=error" in options)

    def fill(self, template: Any, parameter_sets: Sequence[Json]) -> list[Any]:
        """One copy of a value for each set of parameters, with every string and key in it filled in."""
        texts = list(dict.fromkeys(text for text in _strings_in(template) if "{{" in text))
        work = [(text, parameters) for parameters in parameter_sets for text in texts]
        filled = iter(self._go(work) if self.is_go else [_plain(*one) for one in work])
        copies = []
        for _ in parameter_sets:
            results = {text: _marked(next(filled)) for text in texts}
            copies.append(_with_strings(template, results))
        return copies

    def _go(self, work: list[tuple[str, Json]]) -> list[str]:
        results = [_fields_only(*one) for one in work]
        rest = [one for one, result in zip(work, results, strict=True) if result is None]
        by_helm = map(self._checked, (text for text, _ in rest), _by_helm(rest, self.missing_key_is_error))
        return [next(by_helm) if result is None else result for result in results]

    def _checked(self, text: str, result: str) -> str:
        if _INDEX_OF_TEXT_MAP.search(text):  # In Argo CD these maps hold text, so a missing key gives "".
            return result.replace(_NO_VALUE, "")
        if self.missing_key_is_error and _NO_VALUE in result:
            raise GenerationError("one of its templates names a parameter that the generator does not give")
        return result


def normalized(name: str) -> str:
    """Argo CD's way to make a DNS name of any text."""
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def _plain(text: str, parameters: Json) -> str:
    def replacement(tag: re.Match[str]) -> str:
        value = parameters.get(tag[1].strip())
        return value if isinstance(value, str) and tag[2] else tag[0]

    return _PLAIN_TAG.sub(replacement, text)


def _fields_only(text: str, parameters: Json) -> str | None:
    """Most templates only name fields that hold text, and need no run of helm. None for any other."""
    parts = _FIELD_ACTION.split(text)
    values = [dig(parameters, *field.split(".")[1:]) for field in parts[1::2]]
    if any("{{" in part or part.endswith("{") for part in parts[::2]):
        return None
    parts[1::2] = values
    return "".join(parts) if all(isinstance(value, str) for value in values) else None


def _by_helm(work: list[tuple[str, Json]], missing_key_is_error: bool) -> list[str]:
    if not work:
        return []
    from kube_rehearse.following.argo.for_helm import rewritten_for_helm
    from kube_rehearse.manifests.charts.errors import ChartRenderError
    from kube_rehearse.manifests.charts.go_templates import evaluate

    rewritten = {text: rewritten_for_helm(text, missing_key_is_error) for text in {text for text, _ in work}}
    try:
        return evaluate([(rewritten[text], parameters) for text, parameters in work])
    except ChartRenderError as error:
        reason = " ".join(_PLACE_IN_OUR_CHART.split(error.said)[-1].split())
        remedy = "Correct the template, unless `argocd appset generate` accepts it."
        raise GenerationError(f"helm cannot evaluate one of its Go templates: {reason}", remedy) from None


def _marked(text: str) -> str:
    """Filling in drops the mark of an unknown value, which an encrypted one can be known by again."""
    return Unknown(text) if ENCRYPTED in text else text


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _with_strings(value: Any, filled: dict[str, str]) -> Any:
    """Nulls in mappings are dropped, as the controller drops them."""
    if isinstance(value, dict):
        return {
            filled.get(key, key): _with_strings(item, filled)
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [_with_strings(item, filled) for item in value]
    return filled.get(value, value) if isinstance(value, str) else value
