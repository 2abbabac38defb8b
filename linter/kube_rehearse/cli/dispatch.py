"""Picks the command that a command line names, and runs it."""

from kube_rehearse.cli.commands import COMMANDS, command_named
from kube_rehearse.cli.options import flags_of
from kube_rehearse.cli.plain_flags import read_plainly
from kube_rehearse.version import __version__

# These have no option but the flags that they take.
_PLAIN_COMMANDS = ("check", "pre-commit")


def dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in ("--version", "version"):
        print(f"kubectl-rehearse {__version__}")
        return 0
    if first in ("-h", "--help", "help"):
        arguments = ["--help"]
    elif first not in COMMANDS:
        arguments = ["check", *arguments]
    try:
        _run(arguments)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return 0


def _run(arguments: list[str]) -> None:
    name, *rest = arguments
    if name in _PLAIN_COMMANDS:
        command = command_named(name)
        if (given := read_plainly(rest, flags_of(command))) is not None:
            return command(given)
    from kube_rehearse.cli.app import run_app

    return run_app([name] if name in COMMANDS else COMMANDS, arguments)
