"""`-o FORMAT[=FILE]`, any number of times."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.engine.registry import Renderer, renderer_named
from kube_rehearse.files import write_atomically
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.report import Report
from kube_rehearse.reports.common.escaping import printable


class Output(NamedTuple):
    render: Renderer
    file: str


def parse_outputs(arguments: Sequence[str]) -> list[Output]:
    """With only files asked for, the text report still goes to stdout."""
    pairs = [argument.partition("=")[::2] for argument in arguments]
    pairs += [("text", "")] if all(file for _, file in pairs) else []
    return [Output(renderer_named(name), file) for name, file in pairs]


def write_outputs(report: Report, outputs: list[Output]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for render, file in outputs:
        if file:
            write_atomically(file, render(report).encode(errors="backslashreplace"))
        else:
            _print(render(replace(report, colour=colour)))
    for failure in report.failures:
        print_error(failure)


def _print(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Python flushes again as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise SystemExit(2) from None
        raise CannotRunError(f"cannot write the report: {error.strerror}") from None


def print_error(message: str) -> None:
    first, *rest = map(printable, message.splitlines() or [""])
    print(f"error: {first}", *(f"  | {line}" for line in rest), sep="\n", file=sys.stderr)
