"""Helm charts: their files, their values and their rendering."""
