"""Converts a release from Helm 2 storage to the records that Helm 3 and 4 read."""
