"""How Argo CD's repo server builds a source."""
