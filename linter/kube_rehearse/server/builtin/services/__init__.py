"""What the server allocates to a Service, and how the cluster is set up to do it."""
