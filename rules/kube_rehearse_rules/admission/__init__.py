"""Writes that admission or RBAC refuses."""
