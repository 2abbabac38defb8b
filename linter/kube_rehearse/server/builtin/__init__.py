"""The model of the built-in kinds."""
