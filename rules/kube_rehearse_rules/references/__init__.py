"""Names and selectors that will lead nowhere."""
