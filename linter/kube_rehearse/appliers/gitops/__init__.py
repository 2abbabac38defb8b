"""The parts of the Argo CD and Flux appliers, and what they share."""
