"""What stands between a valid object and storage: namespaces, webhooks, conversion."""
