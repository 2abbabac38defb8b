"""Leases."""

from kube_rehearse_schemas.groups import NEVER, Gated

GATED: Gated = {"LeaseSpec": {"strategy": NEVER, "preferredHolder": NEVER}}
