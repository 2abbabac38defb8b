"""Objects that the server refuses as they stand."""
