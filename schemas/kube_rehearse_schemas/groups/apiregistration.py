"""APIServices."""

from kube_rehearse_schemas.groups import Defaults

DEFAULTS: Defaults = {"ServiceReference": {"port": 443}}
