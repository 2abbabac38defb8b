"""What happens when a manifest meets the live object: conflicts, leftovers, resets and deletions."""
