"""Webhook configurations and admission policies."""

from kube_rehearse_schemas.groups import Defaults, Gated

_MATCHING = {"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}
_WEBHOOK = {**_MATCHING, "failurePolicy": "Fail", "timeoutSeconds": 10}

DEFAULTS: Defaults = {
    "ValidatingWebhook": _WEBHOOK,
    "MutatingWebhook": {**_WEBHOOK, "reinvocationPolicy": "Never"},
    "ServiceReference": {"port": 443},
    "RuleWithOperations": {"scope": "*"},
    "NamedRuleWithOperations": {"scope": "*"},
    "MatchResources": _MATCHING,
    "ValidatingAdmissionPolicySpec": {"failurePolicy": "Fail"},
    "MutatingAdmissionPolicySpec": {"failurePolicy": "Fail"},
    "v1alpha1.ParamRef": {"parameterNotFoundAction": "Deny"},
}
GATED: Gated = {
    "ValidatingWebhook": {"matchConditions": (1, 28)},
    "MutatingWebhook": {"matchConditions": (1, 28)},
}
