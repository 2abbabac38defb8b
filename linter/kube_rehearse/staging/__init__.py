"""Divides a racing apply into stages that do not race."""
