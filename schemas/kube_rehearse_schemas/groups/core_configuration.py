"""ConfigMaps and Secrets."""

from kube_rehearse_schemas.groups import Defaults

DEFAULTS: Defaults = {"Secret": {"type": "Opaque"}}
KEPT_EMPTY = {"ConfigMap": ("binaryData",), "Secret": ("data",)}
