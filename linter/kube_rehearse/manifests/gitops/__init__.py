"""The builds that Flux and Argo CD make of their sources."""
