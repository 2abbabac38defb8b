"""Leases."""

from kube_rehearse.server.builtin.checks import NOT_NEGATIVE, POSITIVE, shape
from kube_rehearse.server.builtin.registry import Kind

_SPEC = shape({"leaseDurationSeconds": POSITIVE, "leaseTransitions": NOT_NEGATIVE})

KINDS = {"Lease": Kind(check=shape({"spec": _SPEC}), plain_finalizers=True)}
