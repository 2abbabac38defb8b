"""Kinds and Namespaces that are not there when they are needed."""
