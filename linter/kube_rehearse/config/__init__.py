"""What a repository keeps for us: its configuration and its baseline."""
