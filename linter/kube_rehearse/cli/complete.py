"""`kubectl_complete-rehearse`, which kubectl runs to complete the words after `kubectl rehearse`."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import typer

from kube_rehearse.cli.app import build_app
from kube_rehearse.cli.commands import COMMANDS
from kube_rehearse.engine import registry
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity

# The last line of the output tells the shell what to offer besides.
_FILES, _NO_FILES = ":0", ":4"


def main() -> None:
    print("\n".join(completions(sys.argv[1:])))


def completions(words: list[str]) -> list[str]:
    """The last word is the one being typed. Each line is a choice, with its description after a tab."""
    *earlier, typed = words or [""]
    name = earlier[0] if earlier and earlier[0] in COMMANDS else "check"
    commands = vars(typer.main.get_command(build_app((name,) if earlier else COMMANDS)))["commands"]
    options = {word: option for option in commands[name].params for word in option.opts if word[0] == "-"}
    flag, equals, value = typed.partition("=")
    if equals and flag in options:
        return _values(options[flag], value)
    if earlier and earlier[-1] in options and not options[earlier[-1]].is_flag:
        return _values(options[earlier[-1]], typed)
    if typed.startswith("-"):
        return _offer({word: option.help for word, option in options.items()}, typed)
    if not earlier:
        return _offer({word: command.get_short_help_str(80) for word, command in commands.items()}, typed)
    if name == "explain":
        return _offer({rule.id: rule.summary for rule in registry.builtin_rules().values()}, typed)
    return [_FILES if name == "snapshot" else _NO_FILES]


def _values(option: Any, typed: str) -> list[str]:
    if option.name in _CHOICES:
        return _offer(dict.fromkeys(_CHOICES[option.name]()), typed)
    takes_a_path = any(word in (option.metavar or "") for word in ("PATH", "FILE", "DIR"))
    return [_FILES if takes_a_path else _NO_FILES]


def _offer(choices: dict[str, str | None], typed: str) -> list[str]:
    matching = sorted(word for word in choices if word.startswith(typed))
    return [*(f"{word}\t{choices[word]}" if choices[word] else word for word in matching), _NO_FILES]


def _contexts() -> list[str]:
    from kube_rehearse.cluster.kubectl import find_kubectl

    with suppress(CannotRunError, TimeoutError):
        return find_kubectl(()).run("config", "get-contexts", "--output=name").stdout.decode().splitlines()
    return []


_CHOICES: dict[str, Callable[[], Iterable[str]]] = {
    "applier": registry.applier_names,
    "output": registry.format_names,
    "validate": lambda: ("strict", "warn", "ignore"),
    "fail_on": lambda: (severity.value for severity in Severity),
    "context": _contexts,
}
