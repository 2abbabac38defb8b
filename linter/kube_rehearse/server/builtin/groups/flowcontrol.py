"""FlowSchemas and priority levels."""

from math import ceil, log2

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_NEGATIVE,
    POSITIVE,
    between,
    each,
    holds,
    needs,
    one_of,
    only_when,
    shape,
    when,
)
from kube_rehearse.server.builtin.registry import Defaulter, Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse_schemas.groups.flowcontrol import DEFAULTS

_VERBS = ("get", "list", "create", "update", "delete", "deletecollection", "patch", "watch", "proxy", "*")
_HASH_BITS = 60


def _zero_means_default(type_name: str) -> Defaulter:
    def fill(mapping: Json, _version: KubeVersion) -> None:
        mapping.update((key, value) for key, value in DEFAULTS[type_name].items() if mapping.get(key) == 0)

    return fill


def _exempt_only_by_name(spec: Json, path: FieldPath, review: Review) -> None:
    is_exempt = review.context.id.name == "exempt"
    if spec.get("matchingPrecedence") == 1 and not is_exempt:
        review.refuse((*path, "matchingPrecedence"), "can be 1 only for the schema named exempt")
    if spec.get("type") == "Exempt" and not is_exempt:
        review.refuse((*path, "type"), "can be Exempt only for the level named exempt")


def _hand_can_be_dealt(queuing: Json, path: FieldPath, review: Review) -> None:
    hand, queues = queuing["handSize"], queuing["queues"]
    if hand > queues:
        review.refuse((*path, "handSize"), "must not be more than queues")
    elif queues > 0 and ceil(log2(queues) * hand) > _HASH_BITS:
        review.refuse((*path, "handSize"), f"times log2(queues) must be at most {_HASH_BITS}")


_VERB_LIST = each(one_of(*_VERBS), formats.WILDCARD_ALONE)
_SUBJECTS = {"User": "user", "Group": "group", "ServiceAccount": "serviceAccount"}
_ACCOUNT = {"name": when("*".__ne__, formats.DNS_SUBDOMAIN), "namespace": formats.DNS_LABEL}
_SUBJECT = shape(
    {
        "kind": one_of(*_SUBJECTS),
        "user": needs("name"),
        "group": needs("name"),
        "serviceAccount": shape(_ACCOUNT, required=_ACCOUNT),
    },
    *(only_when("kind", kind, key, required=True) for kind, key in _SUBJECTS.items()),
    required=("kind",),
)
_RESOURCE_RULE = shape(
    {
        "verbs": _VERB_LIST,
        "apiGroups": formats.WILDCARD_ALONE,
        "resources": formats.WILDCARD_ALONE,
        "namespaces": each(when("*".__ne__, formats.DNS_LABEL), formats.WILDCARD_ALONE),
    },
    holds(
        lambda rule: "namespaces" in rule or "clusterScope" in rule, "must have namespaces or clusterScope"
    ),
    required=("verbs", "apiGroups", "resources"),
)
_URL = holds(formats.matcher(r"\*|(?:/[^/* ]+)*(?:/\*?)?(?<=.)"), "must be a path, which may end in '/*'")
_URL_RULE = {"verbs": _VERB_LIST, "nonResourceURLs": each(_URL, formats.WILDCARD_ALONE)}
_RULE = shape(
    {
        "subjects": each(_SUBJECT),
        "resourceRules": each(_RESOURCE_RULE),
        "nonResourceRules": each(shape(_URL_RULE, required=_URL_RULE)),
    },
    holds(
        lambda rule: "resourceRules" in rule or "nonResourceRules" in rule,
        "must have resourceRules or nonResourceRules",
    ),
    required=("subjects",),
)
_SCHEMA = shape(
    {
        "matchingPrecedence": between(1, 10000),
        "distinguisherMethod": shape({"type": one_of("ByUser", "ByNamespace")}),
        "priorityLevelConfiguration": shape({"name": formats.DNS_SUBDOMAIN}, required=("name",)),
        "rules": each(_RULE),
    },
    _exempt_only_by_name,
)
_QUEUING = shape(
    {"handSize": POSITIVE, "queues": between(1, 10_000_000), "queueLengthLimit": POSITIVE}, _hand_can_be_dealt
)
_SHARES = shape(
    {
        "assuredConcurrencyShares": NOT_NEGATIVE,
        "nominalConcurrencyShares": NOT_NEGATIVE,
        "lendablePercent": between(0, 100),
        "borrowingLimitPercent": NOT_NEGATIVE,
        "limitResponse": shape(
            {"type": one_of("Queue", "Reject"), "queuing": _QUEUING},
            only_when("type", "Queue", "queuing", required=True),
            required=("type",),
        ),
    }
)
_LEVEL = shape(
    {"type": one_of("Limited", "Exempt"), "limited": _SHARES, "exempt": _SHARES},
    only_when("type", "Limited", "limited", required=True),
    only_when("type", "Exempt", "exempt"),
    _exempt_only_by_name,
    required=("type",),
)

DEFAULTERS = {name: _zero_means_default(name) for name in ("FlowSchemaSpec", "QueuingConfiguration")} | {
    f"{version}.LimitedPriorityLevelConfiguration": _zero_means_default("LimitedPriorityLevelConfiguration")
    for version in ("v1beta1", "v1beta2", "v1beta3")
}
KINDS = {
    "FlowSchema": Kind(check=shape({"spec": _SCHEMA})),
    "PriorityLevelConfiguration": Kind(check=shape({"spec": _LEVEL})),
}
