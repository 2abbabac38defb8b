"""Where a pod may run: affinity, tolerations and topology spread."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig_list, dig_map
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    POSITIVE,
    anything,
    between,
    each,
    holds,
    one_of,
    only_when,
    shape,
    since,
    unique,
)
from kube_rehearse.server.builtin.review import Check, Review

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def _comparison_has_one_value(term: Json, path: FieldPath, review: Review) -> None:
    if (
        term["operator"] in ("Gt", "Lt")
        and len(term.get("values", ())) != 1
        and not isinstance(term.get("values"), Unknown)
    ):
        review.refuse((*path, "values"), f"must have exactly one item when operator is {term['operator']}")


_FIELD_REQUIREMENT = shape(
    {
        "key": one_of("metadata.name"),
        "operator": one_of("In", "NotIn"),
        "values": each(
            formats.DNS_SUBDOMAIN, holds(lambda values: len(values) == 1, "must have exactly one item")
        ),
    },
    required=("values",),
)


def _node_selector_term(value: Check) -> Check:
    requirement = shape(
        {
            "key": formats.QUALIFIED_NAME,
            "operator": one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
            "values": each(value),
        },
        formats.values_fit_operator,
        _comparison_has_one_value,
    )
    return shape({"matchExpressions": each(requirement), "matchFields": each(_FIELD_REQUIREMENT)})


NODE_SELECTOR_TERM = _node_selector_term(since((1, 33), formats.LABEL_VALUE))
NODE_SELECTOR = shape({"nodeSelectorTerms": each(NODE_SELECTOR_TERM)}, required=("nodeSelectorTerms",))


def _label_keys_fit_selector(term: Json, path: FieldPath, review: Review) -> None:
    for field in ("matchLabelKeys", "mismatchLabelKeys"):
        if field in term and "labelSelector" not in term:
            review.refuse((*path, field), "needs a labelSelector")
    for index, key in enumerate(dig_list(term, "matchLabelKeys")):
        if key in dig_list(term, "mismatchLabelKeys"):
            review.refuse((*path, "matchLabelKeys", index), "is in mismatchLabelKeys too")
        elif _uses_of(key, term) > _allowed_uses(term, review):
            review.refuse((*path, "matchLabelKeys", index), "is in labelSelector too")


def _uses_of(key: str, term: Json) -> int:
    """How often a selector tests a key, where the last test is an expression."""
    expressions = dig_list(term, "labelSelector", "matchExpressions")
    in_labels = key in dig_map(term, "labelSelector", "matchLabels")
    return in_labels + sum(expression["key"] == key for expression in expressions)


def _allowed_uses(term: Json, review: Review) -> int:
    """Where the server merges these keys into a Pod's selector, it must accept one use."""
    return int("maxSkew" not in term or review.version >= (1, 34))


_LABEL_KEYS = each(formats.QUALIFIED_NAME)
_WEIGHT = between(1, 100)
_POD_TERM = shape(
    {
        "labelSelector": formats.LABEL_SELECTOR,
        "namespaceSelector": formats.LABEL_SELECTOR,
        "namespaces": each(formats.DNS_LABEL),
        "topologyKey": formats.QUALIFIED_NAME,
        "matchLabelKeys": _LABEL_KEYS,
        "mismatchLabelKeys": _LABEL_KEYS,
    },
    _label_keys_fit_selector,
    required=("topologyKey",),
)
_POD_AFFINITY = shape(
    {REQUIRED: each(_POD_TERM), PREFERRED: each(shape({"weight": _WEIGHT, "podAffinityTerm": _POD_TERM}))}
)
_NODE_PREFERENCE = shape({"weight": _WEIGHT, "preference": _node_selector_term(anything)})

AFFINITY = shape(
    {
        "nodeAffinity": shape({REQUIRED: NODE_SELECTOR, PREFERRED: each(_NODE_PREFERENCE)}),
        "podAffinity": _POD_AFFINITY,
        "podAntiAffinity": _POD_AFFINITY,
    }
)


def _operator_fits(toleration: Json, path: FieldPath, review: Review) -> None:
    operator, value = toleration.get("operator", "Equal"), toleration.get("value")
    if operator == "Exists":
        if value:
            review.refuse((*path, "value"), "cannot be set when operator is Exists")
    elif "key" not in toleration:
        review.refuse((*path, "operator"), "must be Exists when there is no key")
    elif value:
        formats.LABEL_VALUE(value, (*path, "value"), review)


TOLERATIONS = each(
    shape(
        {
            "key": formats.QUALIFIED_NAME,
            "operator": one_of("Equal", "Exists"),
            "effect": one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
        },
        _operator_fits,
        only_when("effect", "NoExecute", "tolerationSeconds"),
    )
)

_INCLUSION_POLICY = one_of("Honor", "Ignore")
TOPOLOGY_SPREAD = each(
    shape(
        {
            "maxSkew": POSITIVE,
            "minDomains": POSITIVE,
            "whenUnsatisfiable": one_of("DoNotSchedule", "ScheduleAnyway"),
            "nodeAffinityPolicy": _INCLUSION_POLICY,
            "nodeTaintsPolicy": _INCLUSION_POLICY,
            "labelSelector": since((1, 27), formats.LABEL_SELECTOR),
            "matchLabelKeys": _LABEL_KEYS,
        },
        only_when("whenUnsatisfiable", "DoNotSchedule", "minDomains"),
        _label_keys_fit_selector,
        required=("topologyKey", "whenUnsatisfiable"),
    ),
    unique("topologyKey", "whenUnsatisfiable"),
)
