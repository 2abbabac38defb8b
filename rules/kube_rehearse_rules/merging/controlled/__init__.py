"""The three cases of `controller-field-overwritten`."""
