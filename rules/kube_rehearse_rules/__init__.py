"""The built-in rules: one module each, grouped by family."""
