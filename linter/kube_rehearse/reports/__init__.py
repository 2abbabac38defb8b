"""One module per report format, found by its name, with `render(report) -> str`."""
