"""Workloads that the server stores, and that do not get their pods."""
