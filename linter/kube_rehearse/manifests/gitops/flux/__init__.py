"""How source-controller packs a source, and kustomize-controller builds it."""
