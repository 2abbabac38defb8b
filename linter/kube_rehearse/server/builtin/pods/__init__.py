"""The pod template, which every workload shares."""
