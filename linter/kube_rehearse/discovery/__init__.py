"""Finds the applies in a repository, for `init`."""
