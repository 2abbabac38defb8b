"""What Helm 3 and Helm 4 share: `helm upgrade --install`, step by step."""
