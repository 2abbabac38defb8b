"""Ingresses and NetworkPolicies."""

from kube_rehearse_schemas.groups import Defaults

DEFAULTS: Defaults = {
    "NetworkPolicyPort": {"protocol": "TCP"},
    "IngressClassParametersReference": {"scope": "Cluster"},
}
