"""Builds typer's commands from the tables of flags, and runs one."""

import inspect
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Any

import typer

from kube_rehearse.cli.commands import COMMANDS, PROGRAM, command_named
from kube_rehearse.cli.options import Flag, Given, flags_of
from kube_rehearse.cli.pflag import for_typer

_ABOUT = """Say what a Kubernetes apply will refuse, restart, delete or stall, before it runs.

\b
With no command, `check` runs:
  kubectl rehearse --base origin/main           a Flux or Argo CD repository
  kubectl rehearse -f manifests/                against the current context
\b
Or put `rehearse` into the command that you were about to run:
  kubectl rehearse apply -f deploy/ --server-side
  kubectl rehearse helm upgrade --install web ./chart -f prod.yaml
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


def run_app(arguments: list[str]) -> None:
    """Only the command that is named is imported and built, as start-up is most of a small run."""
    name, *words = arguments
    switched_off: set[str] = set()
    group = typer.main.get_command(build_app([name] if name in COMMANDS else COMMANDS, switched_off))
    if name in COMMANDS:
        parameters = vars(group)["commands"][name].params
        words = for_typer(words, parameters, flags_of(command_named(name)), switched_off)
    group.main([name, *words], prog_name=PROGRAM)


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
        None,
        *flag.spellings.split(),
        help=flag.help,
        metavar=flag.metavar,
        hidden=not flag.help,
        show_default=False,
    )
    return inspect.Parameter(flag.field, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=flag.type)
