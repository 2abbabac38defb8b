"""Which targets a commit can affect, for the pre-commit hook."""
