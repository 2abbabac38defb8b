"""LimitRanges and ResourceQuotas."""

from itertools import combinations

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_list, dig_map
from kube_rehearse.server.builtin import formats, quantities
from kube_rehearse.server.builtin.checks import all_of, each, entries, holds, one_of, shape, since, unique
from kube_rehearse.server.builtin.pods.resources import RESOURCE_NAME, is_extended, is_native
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse_schemas.groups import core_quotas as facts

# Each may be no greater than those after it.
_ASCENDING = ("min", "defaultRequest", "default", "max")


def _default_limits(item: Json, _version: KubeVersion) -> None:
    if item["type"] == "Container":
        if default := item.get("max", {}) | item.get("default", {}):
            item["default"] = default
        if request := item.get("min", {}) | default | item.get("defaultRequest", {}):
            item["defaultRequest"] = request


def _resource_name(standard: frozenset[str], prefixes: tuple[str, ...], what: str) -> Check:
    def is_known(name: str) -> bool:
        return "/" in name or name in standard or name.startswith(prefixes)

    return all_of(formats.LABEL_KEY, holds(is_known, f"must be a standard resource {what}, or have a domain"))


_HUGE_PAGES = ("hugepages-", "requests.hugepages-")
_ANY_RESOURCE = _resource_name(facts.QUOTA_RESOURCES | {"storage"}, _HUGE_PAGES, "of Kubernetes")


def _names_fit_type(item: Json, path: FieldPath, review: Review) -> None:
    kind = item["type"]
    names = entries(RESOURCE_NAME if kind in ("Pod", "Container") else _ANY_RESOURCE)
    for key in (*_ASCENDING, "maxLimitRequestRatio"):
        if kind == "Pod" and key.startswith("default") and key in item:
            review.refuse((*path, key), "cannot be set when type is Pod")
        names(dig_map(item, key), (*path, key), review)
    if kind == "PersistentVolumeClaim" and not (dig(item, "min", "storage") or dig(item, "max", "storage")):
        review.refuse(path, "must have storage in min or max when type is PersistentVolumeClaim")


def _amounts_ascend(item: Json, path: FieldPath, review: Review) -> None:
    for name in dict.fromkeys(
        name for key in (*_ASCENDING, "maxLimitRequestRatio") for name in item.get(key, ())
    ):
        found = {key: quantities.parse(dig(item, key, name)) for key in (*_ASCENDING, "maxLimitRequestRatio")}
        amounts = {key: amount for key, amount in found.items() if amount is not None}
        for low, high in combinations(filter(amounts.__contains__, _ASCENDING), 2):
            if amounts[low] > amounts[high]:
                review.refuse((*path, low, name), f"must not be more than {high}")
        if (ratio := amounts.get("maxLimitRequestRatio")) is not None:
            if ratio < 1:
                review.refuse((*path, "maxLimitRequestRatio", name), "must be at least 1")
            elif amounts.get("min") and "max" in amounts and ratio > amounts["max"] / amounts["min"]:
                review.refuse((*path, "maxLimitRequestRatio", name), "must not be more than max over min")
        is_fixed = name.startswith("hugepages-") or not is_native(name)
        if is_fixed and len({amounts.get("default"), amounts.get("defaultRequest")} - {None}) > 1:
            review.refuse(
                (*path, "defaultRequest", name), "must equal default, as it cannot be overcommitted"
            )


def _counts_are_whole(hard: Json, path: FieldPath, review: Review) -> None:
    for name, text in hard.items():
        amount = quantities.parse(text)
        if amount and amount.denominator != 1 and (name in facts.COUNTED_RESOURCES or is_extended(name)):
            review.refuse((*path, name), "must be a whole number")


def _scopes_fit(spec: Json, path: FieldPath, review: Review) -> None:
    terms = dig_list(spec, "scopeSelector", "matchExpressions")
    for key, scopes in (
        ("scopes", spec.get("scopes", [])),
        ("scopeSelector", [t["scopeName"] for t in terms]),
    ):
        for scope in scopes:
            if f"Not{scope}" in scopes:
                review.refuse((*path, key), f"cannot have both {scope} and Not{scope}")
            for name in dig_map(spec, "hard"):
                is_standard = name in facts.QUOTA_RESOURCES or name.startswith(_HUGE_PAGES)
                if is_standard and name not in facts.TRACKED_BY_SCOPE.get(scope, (name,)):
                    review.refuse((*path, "hard", name), f"cannot be limited in the scope {scope}")


def _operator_fits_scope(term: Json, path: FieldPath, review: Review) -> None:
    if term["scopeName"] in facts.SCOPES_WITHOUT_VALUES and term["operator"] != "Exists":
        review.refuse((*path, "operator"), f"must be Exists when scopeName is {term['scopeName']}")


def _keeps_scopes(new: Json, old: Json, review: Review) -> None:
    if set(dig_list(new, "spec", "scopes")) != set(dig_list(old, "spec", "scopes")):
        review.refuse_change(("spec", "scopes"))


_LIMIT_TYPE = all_of(
    formats.QUALIFIED_NAME,
    holds(
        lambda kind: "/" in kind or kind in ("Pod", "Container", "PersistentVolumeClaim"),
        "must be Pod, Container or PersistentVolumeClaim",
    ),
)
_LIMIT = shape({"type": _LIMIT_TYPE}, _names_fit_type, _amounts_ascend, required=("type",))
_SCOPE = since(
    (1, 33),
    one_of(*facts.TRACKED_BY_SCOPE),
    one_of(*(scope for scope in facts.TRACKED_BY_SCOPE if scope != "VolumeAttributesClass")),
)
_SCOPE_TERM = shape(
    {"scopeName": _SCOPE, "operator": one_of("In", "NotIn", "Exists", "DoesNotExist")},
    formats.values_fit_operator,
    _operator_fits_scope,
    required=("scopeName", "operator"),
)
_QUOTA_RESOURCE = _resource_name(facts.QUOTA_RESOURCES, _HUGE_PAGES, "of quotas")
_QUOTA = shape(
    {
        "hard": all_of(entries(_QUOTA_RESOURCE, formats.NOT_NEGATIVE_QUANTITY), _counts_are_whole),
        "scopes": each(_SCOPE),
        "scopeSelector": shape({"matchExpressions": each(_SCOPE_TERM)}),
    },
    _scopes_fit,
)

DEFAULTERS = {"LimitRangeItem": _default_limits}
KINDS = {
    "LimitRange": Kind(check=shape({"spec": shape({"limits": each(_LIMIT, unique("type"))})})),
    "ResourceQuota": Kind(check=shape({"spec": _QUOTA}), update=[_keeps_scopes]),
}
