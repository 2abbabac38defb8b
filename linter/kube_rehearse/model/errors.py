"""The one failure that users see in place of a report."""


class CannotRunError(Exception):
    """The rehearsal could not run: the message goes to stderr and the exit status is 2."""
