"""What the appliers share."""
