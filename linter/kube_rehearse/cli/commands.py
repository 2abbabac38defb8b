"""The commands. Each is a function in the module of its name."""

from collections.abc import Callable
from importlib import import_module

PROGRAM = "kubectl rehearse"
DEPLOY_COMMANDS = ("apply", "diff", "helm")
COMMANDS: tuple[str, ...] = (
    "check",
    *DEPLOY_COMMANDS,
    "pull",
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


def command_named(name: str) -> Callable[..., None]:
    function = name.replace("-", "_")
    command: Callable[..., None] = getattr(import_module(f"kube_rehearse.cli.{function}"), function)
    return command
