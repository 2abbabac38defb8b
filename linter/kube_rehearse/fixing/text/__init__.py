"""Changes a value in YAML or JSON text, and no byte that it need not."""
