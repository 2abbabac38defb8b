"""A model of kube-apiserver: pure functions over a cluster state."""
