"""Flux: its sources, Kustomizations and HelmReleases."""
