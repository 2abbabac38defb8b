"""The flags of kubectl and Helm, so that a deploy command can be pasted after `kubectl rehearse`."""
