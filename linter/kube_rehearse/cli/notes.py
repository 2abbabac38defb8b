"""Remarks on the command line itself, which belong to no report."""

import sys

from kube_rehearse.reports.common.escaping import printable


def print_note(message: str) -> None:
    print(f"note: {printable(message)}", file=sys.stderr)
