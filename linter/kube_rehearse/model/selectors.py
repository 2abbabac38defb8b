"""Label selectors."""

from collections.abc import Callable
from typing import Any

from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text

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
    return {
        *dig_map(selector, "matchLabels"),
        *(dig_text(term, "key") for term in dig_maps(selector, "matchExpressions")),
    }


def format_selector(selector: Json) -> str:
    """As `kubectl get -l` takes it."""
    terms = [f"{key}={value}" for key, value in sorted(dig_map(selector, "matchLabels").items())]
    for term in dig_maps(selector, "matchExpressions"):
        key, operator = dig_text(term, "key"), dig_text(term, "operator")
        values = ",".join(map(str, dig_list(term, "values")))
        existence = {"Exists": key, "DoesNotExist": f"!{key}"}
        terms.append(existence.get(operator, f"{key} {operator.lower()} ({values})"))
    return ",".join(terms)
