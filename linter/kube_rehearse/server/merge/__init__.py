"""Client-side patches: how kubectl and Helm work them out, and how the server applies them."""
