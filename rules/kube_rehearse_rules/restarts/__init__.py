"""Restarts that are needless, and those that are missing."""
