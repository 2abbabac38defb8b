"""Talks to GitHub's runner: inputs in the environment, annotations on stdout, and results in its files."""

import hashlib
import os
import secrets
from pathlib import Path

from kube_rehearse.reports.common.escaping import printable


def input_named(name: str) -> str:
    return os.environ.get(f"REHEARSE_{name.upper().replace('-', '_')}", "").strip()


def digest(*texts: str) -> str:
    """A short name for these texts, safe in a cache key or an HTML comment."""
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:16]


def annotate(level: str, message: str) -> None:
    lines = (printable(line).replace("%", "%25") for line in message.splitlines())
    print(f"::{level} title=kubectl-rehearse::{'%0A'.join(lines)}", flush=True)


def log(text: str) -> None:
    """The bar keeps a line that starts with `::` from being taken for a command."""
    for line in text.splitlines():
        print(f"| {printable(line)}", flush=True)


def set_outputs(outputs: dict[str, object]) -> None:
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def add_to_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text)
