"""What only Argo CD and Flux refuse, or do to get past a refusal."""
