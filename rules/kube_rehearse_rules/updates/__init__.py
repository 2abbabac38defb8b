"""Updates that the server refuses, or that do harm."""
