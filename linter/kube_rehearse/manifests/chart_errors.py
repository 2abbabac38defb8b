"""What helm says when it fails, less the values that it quotes. Any of them may be meant for a Secret."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kube_rehearse.manifests.chart_files import ChartFiles
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError

HIDDEN = "(hidden)"
_LONGEST_MESSAGE = 2000
_LONGEST_READ = 100_000
_SHORTEST_VALUE = 4
_SENSITIVE_KEY = re.compile(r"pass|secret|token|key|cert|credential|auth|url|dsn", re.IGNORECASE)
# Where the fault is: a template's path, or the expression that failed.
_PLACE = re.compile(r"((?<![\w./-])[\w./-]*?/templates/[\w./-]+|\.Values\b[\w.]*)")
# The YAML parser quotes the start of a value that does not fit, and the whole of a key.
_PARSERS_QUOTE = re.compile(r"(?<=!!str )`[^`]*`|(?<=invalid map key: ).*")


def without_values(said: str, files: ChartFiles, value_flags: Sequence[str], folder: Path) -> str:
    """Hides every value that the user gave, and those of the chart's own whose names suggest a secret."""
    values = {*_given(value_flags, folder), *_defaults(files)}
    spellings = {
        spelling for value in values if len(value) >= _SHORTEST_VALUE for spelling in _spellings(value)
    }
    said = _PARSERS_QUOTE.sub(HIDDEN, said.partition("\nUse --debug")[0].strip()[:_LONGEST_READ])
    parts = _PLACE.split(said)
    for spelling in sorted((one for one in spellings if one in said), key=len, reverse=True):
        parts[::2] = [part.replace(spelling, "\0") for part in parts[::2]]
    return "".join(parts).replace("\0", HIDDEN)[-_LONGEST_MESSAGE:]


def _given(value_flags: Sequence[str], folder: Path) -> Iterator[str]:
    for flag, _, argument in (flag.partition("=") for flag in value_flags):
        if flag == "--values":
            yield from (text for _, text in _scalars_in((folder / argument).read_bytes()))
        else:
            # An unescaped comma in a value makes helm take the rest for a key, and quote it.
            pairs = re.split(r"(?<!\\),", argument)
            yield from (pair.split("=", 1)[-1].strip("{}").replace("\\", "") for pair in pairs)


def _defaults(files: ChartFiles) -> Iterator[str]:
    for name, data in files.items():
        if name.name == "values.yaml":
            yield from (text for keys, text in _scalars_in(data) if _SENSITIVE_KEY.search(keys))


def _scalars_in(data: bytes) -> Iterator[tuple[str, str]]:
    """Each text or number, after the keys that lead to it."""
    pending: list[tuple[str, Any]] = []
    with suppress(CannotRunError):
        pending = [("", document) for document in parse_documents(data, "")]
    while pending:
        keys, value = pending.pop()
        if isinstance(value, dict):
            pending += ((f"{keys} {key}", item) for key, item in value.items())
        elif isinstance(value, list):
            pending += ((keys, item) for item in value)
        elif type(value) in (str, int):
            yield keys, str(value)


def _spellings(value: str) -> set[str]:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    lines = (line.strip() for line in (*value.splitlines(), *escaped.splitlines()))
    encoded = base64.b64encode(value.encode(errors="replace")).decode()
    return {encoded, *(line for line in lines if len(line) >= _SHORTEST_VALUE)}
