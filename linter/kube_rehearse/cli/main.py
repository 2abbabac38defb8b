"""The entry point: sets the process up, and turns every failure into a message and an exit status."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress

from kube_rehearse.model.errors import CannotRunError


def main() -> None:
    # A run builds one large tree with no cycles to free, and then ends.
    gc.disable()
    # As for Ctrl-C: unwinding removes temporary files and ends child processes.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    _prepare_streams()
    try:
        status = run_command(sys.argv[1:])
    except Exception as error:  # under REHEARSE_DEBUG; Python itself would exit with 1, which means a finding
        sys.excepthook(type(error), error, error.__traceback__)
        status = 2
    # Taking that tree apart again would add a tenth to the run.
    atexit._run_exitfuncs()
    os._exit(status)


class _StandardError(io.TextIOWrapper):
    """A message that cannot be written must change neither the report nor the exit status."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
            self.flush()
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


def _prepare_streams() -> None:
    """A stream that is closed becomes /dev/null, as in kubectl, before some file takes its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode)  # noqa: SIM115, PTH123
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        encoding = sys.stderr.encoding
        sys.stderr = _StandardError(sys.stderr.detach(), encoding, "backslashreplace")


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
