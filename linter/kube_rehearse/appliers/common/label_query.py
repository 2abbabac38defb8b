"""The text of `-l`, as a LabelSelector."""

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.values import Json

_KEY = r"\s*(?P<key>[A-Za-z0-9][\w./-]*)\s*"
_TERMS = (
    (lazy_pattern(_KEY), "Exists"),
    (lazy_pattern(rf"\s*!{_KEY}"), "DoesNotExist"),
    (lazy_pattern(rf"{_KEY}==?\s*(?P<values>[\w.-]*\s*)"), "In"),
    (lazy_pattern(rf"{_KEY}!=\s*(?P<values>[\w.-]*\s*)"), "NotIn"),
    (lazy_pattern(rf"{_KEY}\sin\s*\((?P<values>[\w.,\s-]*)\)\s*"), "In"),
    (lazy_pattern(rf"{_KEY}\snotin\s*\((?P<values>[\w.,\s-]*)\)\s*"), "NotIn"),
)
_COMMA_OUTSIDE_BRACKETS = lazy_pattern(r",(?![^()]*\))")


def parse_label_query(text: str) -> Json:
    return {"matchExpressions": [_requirement(term) for term in _COMMA_OUTSIDE_BRACKETS.split(text)]}


def _requirement(term: str) -> Json:
    for pattern, operator in _TERMS:
        if match := pattern.fullmatch(term):
            values = [value.strip() for value in match.groupdict().get("values", "").split(",")]
            return {"key": match["key"], "operator": operator, "values": values}
    raise CannotRunError(
        f"-l: cannot read {term!r}; use key=value, key!=value, key, !key, key in (a,b) or key notin (a,b)"
    )
