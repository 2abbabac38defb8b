"""Moved to `given_input`."""

from kube_rehearse.manifests.gitops.given_input import components_of, load_for_flux

__all__ = ["components_of", "load_for_flux"]
