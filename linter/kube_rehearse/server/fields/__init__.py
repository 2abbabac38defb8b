"""Server-side apply, and the managed fields that record who set what."""
