"""Text to plain values, as kubectl reads it. Nothing here knows what a manifest is."""
