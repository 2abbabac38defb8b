"""Objects that are, or claim, the same thing."""
