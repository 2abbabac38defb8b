"""Webhook configurations and admission policies."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_EMPTY,
    all_of,
    at_most_bytes,
    at_most_items,
    between,
    each,
    exactly_one,
    holds,
    needs,
    one_of,
    shape,
    unique,
)
from kube_rehearse.server.builtin.client_config import CLIENT_CONFIG
from kube_rehearse.server.builtin.expressions import expression
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Check, Review

_REQUEST = ("object", "oldObject", "request", "authorizer")
_POLICY_VARIABLES = (*_REQUEST, "params", "namespaceObject", "variables")


def _wildcards_stand_alone(resources: list[str], path: FieldPath, review: Review) -> None:
    """The server compares an item only with the wildcards before it, and `*` only with the last name."""
    seen: set[str] = set()
    for index, item in enumerate(resources):
        resource, slash, part = item.partition("/")
        if slash and seen & {f"{resource}/*", f"*/{part}"}:
            review.refuse((*path, index), "is covered by a wildcard before it")
        seen.add(item)
    plain = [item for item in resources if "/" not in item]
    if ("*/*" in seen and len(resources) > 1) or ("*" in seen and plain[-1] != "*"):
        review.refuse(path, "cannot list a resource that a wildcard covers")


_RULE = shape(
    {
        "operations": each(one_of("CREATE", "UPDATE", "DELETE", "CONNECT", "*"), formats.WILDCARD_ALONE),
        "apiGroups": formats.WILDCARD_ALONE,
        "apiVersions": each(NOT_EMPTY, formats.WILDCARD_ALONE),
        "resources": each(NOT_EMPTY, _wildcards_stand_alone),
        "resourceNames": each(formats.PATH_SEGMENT, unique()),
        "scope": one_of("Cluster", "Namespaced", "*"),
    },
    required=("operations", "apiGroups", "apiVersions", "resources"),
)
_MATCHING = {
    "matchPolicy": one_of("Exact", "Equivalent"),
    "namespaceSelector": formats.LABEL_SELECTOR,
    "objectSelector": formats.LABEL_SELECTOR,
}
_FAILURE_POLICY = one_of("Fail", "Ignore")


def _conditions(variables: tuple[str, ...]) -> Check:
    fields = {"name": formats.QUALIFIED_NAME, "expression": expression(variables, "true or false")}
    return each(shape(fields, required=fields), unique("name"), at_most_items(64))


_WEBHOOK = shape(
    {
        **_MATCHING,
        "name": all_of(
            formats.DNS_SUBDOMAIN,
            holds(lambda name: name.count(".") > 1, "must have three parts or more, as in check.example.com"),
        ),
        "clientConfig": CLIENT_CONFIG,
        "rules": each(_RULE),
        "failurePolicy": _FAILURE_POLICY,
        "sideEffects": one_of("None", "NoneOnDryRun"),
        "timeoutSeconds": between(1, 30),
        "reinvocationPolicy": one_of("Never", "IfNeeded"),
        "admissionReviewVersions": each(
            formats.DNS_1035_LABEL,
            unique(),
            holds(lambda versions: "v1" in versions or "v1beta1" in versions, "must have v1 or v1beta1"),
        ),
        "matchConditions": _conditions(_REQUEST),
    },
    required=("name", "sideEffects", "admissionReviewVersions"),
)


def _is_api_version(text: str) -> bool:
    group, _, version = text.rpartition("/")
    return (
        (not group or formats.is_dns_subdomain(group))
        and formats.is_dns_label(version)
        and version[0].isalpha()
    )


def _has_resource_rules(spec: Json, path: FieldPath, review: Review) -> None:
    if not spec.get("matchConstraints", {}).get("resourceRules"):
        review.require((*path, "matchConstraints", "resourceRules"))


_RESOURCES = shape({**_MATCHING, "resourceRules": each(_RULE), "excludeResourceRules": each(_RULE)})
_TEXT = expression(_POLICY_VARIABLES, "text")
_VALIDATION = shape(
    {
        "expression": expression(_POLICY_VARIABLES, "true or false"),
        "message": holds(lambda text: text.strip() and "\n" not in text.strip(), "must be one line of text"),
        "messageExpression": _TEXT,
        "reason": one_of("Forbidden", "Invalid", "RequestEntityTooLarge"),
    },
    required=("expression",),
)
_VARIABLE = {
    "name": holds(formats.matcher(r"[A-Za-z_][A-Za-z0-9_]*"), "must be a CEL identifier"),
    "expression": expression(_POLICY_VARIABLES),
}
_AUDIT_ANNOTATION = {"key": formats.LABEL_VALUE, "valueExpression": all_of(_TEXT, at_most_bytes(5 * 1024))}
_PARAM_KIND = {
    "apiVersion": holds(_is_api_version, "must be an API version such as example.com/v1"),
    "kind": holds(
        formats.matcher(r"[A-Za-z](?:[-A-Za-z0-9]*[A-Za-z0-9])?", 63), "must be the name of a kind"
    ),
}
_POLICY = shape(
    {
        "failurePolicy": _FAILURE_POLICY,
        "paramKind": shape(_PARAM_KIND, required=_PARAM_KIND),
        "matchConstraints": _RESOURCES,
        "matchConditions": _conditions(_POLICY_VARIABLES),
        "variables": each(shape(_VARIABLE, required=_VARIABLE)),
        "validations": each(_VALIDATION),
        "auditAnnotations": each(
            shape(_AUDIT_ANNOTATION, required=_AUDIT_ANNOTATION), unique("key"), at_most_items(20)
        ),
    },
    _has_resource_rules,
)
_DOES_SOMETHING = holds(
    lambda spec: "validations" in spec or "auditAnnotations" in spec,
    "must have validations or auditAnnotations",
)
_BINDING = shape(
    {
        "policyName": formats.DNS_SUBDOMAIN,
        "paramRef": shape(
            {
                "name": formats.PATH_SEGMENT,
                "selector": formats.LABEL_SELECTOR,
                "parameterNotFoundAction": one_of("Allow", "Deny"),
            },
            exactly_one("name", "selector"),
            required=("parameterNotFoundAction",),
        ),
        "matchResources": _RESOURCES,
        "validationActions": each(
            one_of("Deny", "Warn", "Audit"),
            unique(),
            holds(lambda actions: not {"Deny", "Warn"} <= set(actions), "cannot have both Deny and Warn"),
        ),
    },
    required=("policyName",),
)

_CONFIGURATION = Kind(check=shape({"webhooks": each(_WEBHOOK, unique("name"))}), plain_finalizers=True)
KINDS = {
    "MutatingWebhookConfiguration": _CONFIGURATION,
    "ValidatingWebhookConfiguration": _CONFIGURATION,
    **{
        kind: Kind(check=shape({"spec": check}), plain_finalizers=True)
        for kind, check in {
            "ValidatingAdmissionPolicy": all_of(_POLICY, _DOES_SOMETHING),
            "ValidatingAdmissionPolicyBinding": all_of(_BINDING, needs("validationActions")),
            "MutatingAdmissionPolicy": all_of(_POLICY, needs("mutations")),
            "MutatingAdmissionPolicyBinding": _BINDING,
        }.items()
    },
}
