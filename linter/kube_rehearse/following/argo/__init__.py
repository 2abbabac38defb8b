"""Argo CD: the sources of an Application, and the Applications of an ApplicationSet."""
