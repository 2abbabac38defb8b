"""The commands as typer sees them, for help, for errors of usage, and for all but everyday command lines."""

import inspect
import re
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

from kube_rehearse.cli.commands import COMMANDS, PROGRAM, command_named
from kube_rehearse.cli.options import Flag, Given, flags_of

_ABOUT = """Say what a Kubernetes apply will refuse, restart and race, before it runs.

With no command, `check` runs: kubectl rehearse -f manifests/ --snapshot cluster.yaml
"""


def build_app(names: Sequence[str] = COMMANDS, switched_off: Collection[str] = ()) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help=_ABOUT)(lambda: None)
    for name in names:
        app.command(name)(_with_flags(command_named(name), switched_off))
    return app


def run_app(names: Sequence[str], arguments: list[str]) -> None:
    switched_off: set[str] = set()
    group = typer.main.get_command(build_app(names, switched_off))
    group.main(_as_kubectl_reads(arguments, group, switched_off), prog_name=PROGRAM)


def _as_kubectl_reads(arguments: list[str], group: object, switched_off: set[str]) -> list[str]:
    """kubectl takes `--prune=false` and `-f=web.yaml`. typer has no word for the first, so it is noted."""
    command = getattr(group, "commands", {}).get(arguments[0])
    switches = {
        spelling: option.name
        for option in getattr(command, "params", ())
        if getattr(option, "is_flag", False)
        for spelling in option.opts
    }
    read: list[str] = []
    for argument in arguments:
        spelling, _, value = argument.partition("=")
        if spelling in switches and value == "false":
            switched_off.add(switches[spelling])
        elif spelling in switches and argument in (spelling, f"{spelling}=true"):
            switched_off.discard(switches[spelling])
            read.append(spelling)
        else:
            read += [spelling, value] if re.match(r"-[a-zA-Z]=", argument) else [argument]
    return read


def _with_flags(command: Callable[..., None], switched_off: Collection[str]) -> Callable[..., None]:
    """typer reads options from a signature."""
    if not (flags := flags_of(command)):
        return command

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        arguments |= dict.fromkeys(arguments.keys() & switched_off, False)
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
