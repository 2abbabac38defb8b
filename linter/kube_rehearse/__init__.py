"""Says what a Kubernetes apply will refuse, restart and race, before it runs."""
