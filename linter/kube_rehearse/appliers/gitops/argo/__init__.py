"""The parts of the Argo CD applier."""
