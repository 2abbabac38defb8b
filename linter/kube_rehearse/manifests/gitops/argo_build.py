"""Moved to `given_input`."""

from kube_rehearse.manifests.gitops.given_input import load_for_argo

__all__ = ["load_for_argo"]
