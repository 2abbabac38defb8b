"""The parts of the Flux applier."""
