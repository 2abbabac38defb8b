"""What the Markdown report is made with."""
