"""The entry point: picks the command, and turns every failure into a message and an exit status."""

import atexit
import gc
import io
import os
import re
import signal
import sys
from importlib import import_module

import typer

from kube_rehearse.cli.outputs import print_error
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.version import __version__

PROGRAM = "kubectl rehearse"
COMMANDS: tuple[str, ...] = (
    "check",
    "snapshot",
    "targets",
    "rules",
    "explain",
    "order",
    "fix",
    "init",
    "pre-commit",
    "helm2-convert",
)
_ABOUT = """Say what a Kubernetes apply will refuse, restart and race, before it runs.

With no command, `check` runs: kubectl rehearse -f manifests/ --snapshot cluster.yaml
"""
_BOOLEAN_WITH_VALUE = re.compile(r"(--[a-z-]+)=(true|false)")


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
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if os.environ.get("REHEARSE_DEBUG"):
            raise
        return _fail(
            f"internal error ({type(error).__name__}). Please report it; REHEARSE_DEBUG=1 shows where."
        )


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help=_ABOUT)(lambda: None)
    for name in names:
        function = name.replace("-", "_")
        app.command(name)(getattr(import_module(f"kube_rehearse.cli.{function}"), function))
    return app


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in ("--version", "version"):
        print(f"kubectl-rehearse {__version__}")
        return 0
    if first in ("-h", "--help", "help"):
        names, arguments = COMMANDS, ["--help"]
    elif first in COMMANDS:
        names = (first,)
    else:
        names, arguments = ("check",), ["check", *arguments]
    command = typer.main.get_command(build_app(names))
    try:
        command.main(_as_kubectl_reads(arguments, command), prog_name=PROGRAM)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return 0


def _as_kubectl_reads(arguments: list[str], group: object) -> list[str]:
    """kubectl takes `--server-side=true` and `-f=web.yaml`, so we do too."""
    command = getattr(group, "commands", {}).get(arguments[0])
    switches = {
        spelling: "".join(option.secondary_opts)
        for option in getattr(command, "params", ())
        if getattr(option, "is_flag", False)
        for spelling in option.opts
    }
    read: list[str] = []
    for argument in arguments:
        found = _BOOLEAN_WITH_VALUE.fullmatch(argument)
        if found and found[1] in switches:
            read += filter(None, [found[1] if found[2] == "true" else switches[found[1]]])
        else:
            read += argument.split("=", 1) if re.match(r"-[a-zA-Z]=", argument) else [argument]
    return read


def _fail(message: str) -> int:
    print_error(message)
    return 2
