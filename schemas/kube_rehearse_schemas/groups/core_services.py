"""Services and their Endpoints."""

from kube_rehearse_schemas.groups import Defaults, Gated

DEFAULTS: Defaults = {
    "ServiceSpec": {"type": "ClusterIP", "sessionAffinity": "None"},
    "ServicePort": {"protocol": "TCP"},
    "EndpointPort": {"protocol": "TCP"},
}
GATED: Gated = {"ServiceSpec": {"trafficDistribution": (1, 31)}}
