"""Which targets a change can affect, for the pre-commit hook and --only-changed."""
