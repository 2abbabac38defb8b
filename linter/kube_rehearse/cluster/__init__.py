"""Where the state of a cluster comes from: the live one, a snapshot, or a git base."""
