"""Keeping a repository's targets and ignores in order."""
