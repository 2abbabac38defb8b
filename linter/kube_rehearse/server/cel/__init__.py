"""CEL as Kubernetes uses it, on top of cel-cpp."""
