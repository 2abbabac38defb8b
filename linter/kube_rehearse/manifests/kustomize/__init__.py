"""Kustomizations, built by the user's own program and traced back to their files."""
