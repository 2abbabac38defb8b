"""The entry point: sets the process up, and turns every failure into a message and an exit status."""

import atexit
import gc
import io
import os
import signal
import sys

from kube_rehearse.model.errors import CannotRunError


def main() -> None:
    # A run builds one large tree with no cycles to free, and then ends.
    gc.disable()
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
            # Imported here, so that Ctrl-C during the imports is handled like any other.
            from kube_rehearse.cli.dispatch import dispatch

            return dispatch(arguments)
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


def _fail(message: str) -> int:
    from kube_rehearse.cli.outputs import print_error

    print_error(message)
    return 2
