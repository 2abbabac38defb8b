"""What the controllers do with an object once the server has accepted it."""
