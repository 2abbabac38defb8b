"""The entry point: picks the command, and turns every failure into a message and an exit status."""

import atexit
import gc
import io
import os
import signal
import sys

from kube_rehearse.cli.commands import COMMANDS, command_named
from kube_rehearse.cli.options import flags_of
from kube_rehearse.cli.outputs import print_error
from kube_rehearse.cli.plain_flags import read_plainly
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.second_core import allow_forking
from kube_rehearse.version import __version__

# These have no option but the flags that they take.
_PLAIN_COMMANDS = ("check", "pre-commit")


def main() -> None:
    # A run builds one large tree with no cycles to free, and then ends.
    gc.disable()
    allow_forking()
    # As for Ctrl-C: unwinding removes temporary files and ends child processes.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = run_command(sys.argv[1:])
    # Taking that tree apart again would add a tenth to the run.
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)


def run_command(arguments: list[str]) -> int:
    try:
        try:
            return _dispatch(arguments)
        finally:
            sys.stdout.flush()
    except CannotRunError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except MemoryError:
        return _fail("out of memory")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if os.environ.get("REHEARSE_DEBUG"):
            raise
        return _fail(
            f"internal error ({type(error).__name__}). Please report it; REHEARSE_DEBUG=1 shows where."
        )


def _dispatch(arguments: list[str]) -> int:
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


def _fail(message: str) -> int:
    print_error(message)
    return 2
