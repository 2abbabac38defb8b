"""Label selectors."""

from collections.abc import Callable, Iterator
from typing import Any

from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text

Label = tuple[str, str]

_OPERATORS: dict[str, Callable[[Any, list[Any]], bool]] = {
    "In": lambda value, values: value is not None and value in values,
    "NotIn": lambda value, values: value is None or value not in values,
    "Exists": lambda value, _: value is not None,
    "DoesNotExist": lambda value, _: value is None,
}


def selects(selector: Json, labels: Json) -> bool:
    """Whether a LabelSelector matches. An empty one matches everything, and a malformed one nothing."""
    if not dig_map(selector, "matchLabels").items() <= labels.items():
        return False
    for term in dig_maps(selector, "matchExpressions"):
        holds = _OPERATORS.get(dig_text(term, "operator"))
        if holds is None or not holds(labels.get(dig_text(term, "key")), dig_list(term, "values")):
            return False
    return True


def keys_of(selector: Json) -> set[str]:
    return {key for key, _ in mentions(selector)}


def mentions(selector: Json) -> Iterator[tuple[str, list[str]]]:
    """Each key that a selector looks at, with the values that it compares it with."""
    for key, value in dig_map(selector, "matchLabels").items():
        yield key, [value] if isinstance(value, str) else []
    for term in dig_maps(selector, "matchExpressions"):
        yield dig_text(term, "key"), [value for value in dig_list(term, "values") if isinstance(value, str)]


def one_of_these_labels(selector: Json) -> list[Label]:
    """Whatever the selector matches has one of them. Empty if it needs no particular label."""
    if required := label_pairs(dig_map(selector, "matchLabels")):
        return required[:1]
    for term in dig_maps(selector, "matchExpressions"):
        values = dig_list(term, "values")
        if term.get("operator") == "In" and all(isinstance(value, str) for value in values):
            return [(dig_text(term, "key"), value) for value in values]
    return []


def label_pairs(labels: Json) -> list[Label]:
    return [(key, value) for key, value in labels.items() if isinstance(value, str)]


def format_selector(selector: Json) -> str:
    """As `kubectl get -l` takes it."""
    terms = [f"{key}={value}" for key, value in sorted(dig_map(selector, "matchLabels").items())]
    for term in dig_maps(selector, "matchExpressions"):
        key, operator = dig_text(term, "key"), dig_text(term, "operator")
        values = ",".join(map(str, dig_list(term, "values")))
        existence = {"Exists": key, "DoesNotExist": f"!{key}"}
        terms.append(existence.get(operator, f"{key} {operator.lower()} ({values})"))
    return ",".join(terms)
