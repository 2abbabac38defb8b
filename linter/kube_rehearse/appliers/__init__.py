"""One module per applier, found by its name. What they share is in `common/`."""
