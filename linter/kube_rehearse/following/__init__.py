"""Follows a Flux or Argo CD repository from its roots to all that they deploy."""
