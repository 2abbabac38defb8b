"""Edits source manifests, and keeps only the edits that a rehearsal bears out."""
