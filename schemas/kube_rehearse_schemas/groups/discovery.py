"""EndpointSlices."""

from kube_rehearse_schemas.groups import Defaults, Gated

DEFAULTS: Defaults = {"EndpointPort": {"name": "", "protocol": "TCP"}}
GATED: Gated = {"EndpointHints": {"forNodes": (1, 34)}}
