"""What stops or surprises a Helm release."""
