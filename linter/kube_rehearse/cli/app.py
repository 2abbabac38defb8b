"""The commands as typer sees them, for help, for errors of usage, and for all but everyday command lines."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

from kube_rehearse.cli.commands import COMMANDS, PROGRAM, command_named
from kube_rehearse.cli.options import Flag, Given, flags_of

_ABOUT = """Say what a Kubernetes apply will refuse, restart and race, before it runs.

With no command, `check` runs: kubectl rehearse -f manifests/ --snapshot cluster.yaml
"""
_BOOLEAN_WITH_VALUE = re.compile(r"(--[a-z-]+)=(true|false)")


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help=_ABOUT)(lambda: None)
    for name in names:
        app.command(name)(_with_flags(command_named(name)))
    return app


def run_app(names: Sequence[str], arguments: list[str]) -> None:
    group = typer.main.get_command(build_app(names))
    group.main(_as_kubectl_reads(arguments, group), prog_name=PROGRAM)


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


def _with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """typer reads options from a signature."""
    if not (flags := flags_of(command)):
        return command

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        shared = {flag.field: arguments.pop(flag.field) for flag in flags}
        given = {k: tuple(v) if isinstance(v, list) else v for k, v in shared.items() if v not in (None, [])}
        command(Given(given), **arguments)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*map(_parameter, flags), *(p.replace(kind=p.KEYWORD_ONLY) for p in own)]
    vars(with_flags)["__signature__"] = inspect.Signature(parameters)
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _parameter(flag: Flag) -> inspect.Parameter:
    option = typer.Option(
        *flag.spellings.split(),
        help=flag.help,
        metavar=flag.metavar,
        hidden=not flag.help,
        show_default=False,
    )
    annotation = Annotated[flag.type | None, option]  # type: ignore[name-defined]
    return inspect.Parameter(flag.field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
