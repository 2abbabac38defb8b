"""Files, stdin, kustomizations and charts, read into objects that know their source line."""
