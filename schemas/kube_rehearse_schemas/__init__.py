"""What is known of Kubernetes, as data. Imports nothing else of ours."""
