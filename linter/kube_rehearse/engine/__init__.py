"""Joins the layers: input and state in, findings out."""
