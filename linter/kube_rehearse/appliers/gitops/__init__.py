"""The parts of the Argo CD and Flux appliers."""
