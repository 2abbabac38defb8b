"""Picks the command that a command line names, and runs it."""

from kube_rehearse.cli.commands import COMMANDS, DEPLOY_COMMANDS
from kube_rehearse.version import __version__


def dispatch(arguments: list[str]) -> int:
    if arguments == ["--version"] or arguments[:1] == ["version"]:
        print(f"kubectl-rehearse {__version__}")
        return 0
    from kube_rehearse.cli.app import run_app

    try:
        run_app(_command_first(arguments))
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return 0


def _command_first(arguments: list[str]) -> list[str]:
    first = arguments[0] if arguments else "-"
    if first in ("-h", "--help", "help"):
        return [*(word for word in arguments[1:2] if word in COMMANDS), "--help"]
    if not first.startswith("-"):
        return arguments
    if not set(DEPLOY_COMMANDS).isdisjoint(arguments):
        from kube_rehearse.cli.deploy_line.kubectl_flags import count_global_words

        # As in `kubectl rehearse --context prod apply -f web.yaml`.
        at = count_global_words(arguments)
        if at < len(arguments) and arguments[at] in DEPLOY_COMMANDS:
            return [arguments[at], *arguments[:at], *arguments[at + 1 :]]
    return ["check", *arguments]
