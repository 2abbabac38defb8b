"""Charts, git repositories and OCI artifacts that are not in the repository."""
