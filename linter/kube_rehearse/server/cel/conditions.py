"""Goes with its last caller."""

from kube_rehearse.server.cel.admission_requests import conditions_hold

__all__ = ["conditions_hold"]
