"""What helm says when it fails, less the values that it quotes. Any of them may be meant for a Secret.

A template can turn a value into anything, so a word shows only if it is known to come from elsewhere.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kube_rehearse.manifests.charts.files import ChartFiles, templates_of
from kube_rehearse.manifests.charts.references import SETTINGS_SEPARATOR
from kube_rehearse.manifests.charts.values import ValueFlags
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse_schemas.helm_words import HELM_WORDS

HIDDEN = "(hidden)"
_LONGEST_MESSAGE = 2000
_LONGEST_READ = 100_000
_SHORTEST_VALUE = 4
_SENSITIVE_KEY = re.compile(r"pass|secret|token|key|cert|credential|auth|url|dsn", re.IGNORECASE)
# Where the fault is: a template's path, or the expression that failed.
_PLACE = re.compile(r"((?<![\w./-])[\w./-]*?/templates/[\w./-]+|\.Values\b[\w.]*)")
# The YAML parser quotes the start of a value that does not fit, one that starts with `*`, and a whole key.
_PARSERS_QUOTE = re.compile(r"(?<=!!str )`[^`]*`|(?<=unknown anchor )'[^']*'|(?<=invalid map key: ).*")
_PIECE = re.compile(r"(?:\b(?:line|want) (?=\d))?\S+")
_WORD = re.compile(r"[^\W_]+")
_HELMS_NUMBER = re.compile(
    r"(?:\.(?:ya?ml|tpl|txt|json|go)|gotpl)(?::\d+)+|^(?:line|want) \d+|^v1\.\d+\.0$|^U\+[0-9A-F]{4}$"
)
_MOST_PUNCTUATION = 5
_ESCAPE = re.compile(r"\\[nt]")


class ChartRenderError(CannotRunError):
    """The chart fails with these values, and would in the real deploy too."""

    def __init__(self, label: str, said: str) -> None:
        super().__init__(label, said)
        self.label = label
        self.said = said
        """Helm's message, with no value in it."""

    def __str__(self) -> str:
        return f"helm cannot render {self.label}: {self.said}"


def without_values(said: str, files: ChartFiles, values_given: ValueFlags) -> str:
    """Keeps the words of helm's own messages, of the chart's code, and of the keys of the values."""
    given, defaults = list(_given(values_given)), list(_defaults(files))
    values = {text for _, text in given} | {text for keys, text in defaults if _SENSITIVE_KEY.search(keys)}
    values.discard("")
    code = " ".join((*_code_of(files), *{keys for keys, _ in given + defaults}))
    known = HELM_WORDS.union(_WORD.findall(_ESCAPE.sub(" ", code)))

    def is_harmless(piece: str) -> bool:
        if "\0" in piece or piece.strip("\"'`:;,") in values:
            return False
        words = _WORD.findall(_HELMS_NUMBER.sub(" ", piece))
        return known.issuperset(words) if _WORD.search(piece) else len(piece) <= _MOST_PUNCTUATION

    said = _PARSERS_QUOTE.sub("\0", said.partition("\nUse --debug")[0].strip()[:_LONGEST_READ])
    said = _PIECE.sub(lambda piece: piece[0] if is_harmless(piece[0]) else "\0", _blanked(said, values))
    return re.sub("\0(?:\\s*\0)*", HIDDEN, said)[-_LONGEST_MESSAGE:]


def _blanked(said: str, values: set[str]) -> str:
    """A value may be made of known words."""
    spellings = {spelling for value in values for spelling in _spellings(value)}
    parts = _PLACE.split(said)
    for spelling in sorted((one for one in spellings if one in said), key=len, reverse=True):
        parts[::2] = [part.replace(spelling, "\0") for part in parts[::2]]
    return "".join(parts)


def _code_of(files: ChartFiles) -> Iterator[str]:
    yield from map(str, files)
    described = (data for name, data in files.items() if name.name in ("Chart.yaml", "values.schema.json"))
    for data in (*described, *(text for _, text in templates_of(files))):
        yield data.decode(errors="replace")


def _given(given: ValueFlags) -> Iterator[tuple[str, str]]:
    for flag, argument in given.flags:
        if flag == "values":
            yield argument, ""
            yield from _scalars_in(given.files[argument])
            continue
        # An unescaped comma in a value makes helm take the rest for a key, and quote it.
        for pair in SETTINGS_SEPARATOR.split(argument):
            *keys, text = pair.split("=", 1)
            if flag == "set-file":
                text = given.files[text].decode(errors="replace")
            yield "".join(keys), text.strip("{}").replace("\\", "")
        if flag == "set-json":
            yield from _scalars_in(re.sub(r"^[^{=]*=", "", argument).encode())


def _defaults(files: ChartFiles) -> Iterator[tuple[str, str]]:
    for name, data in files.items():
        if name.name == "values.yaml":
            yield from _scalars_in(data)


def _scalars_in(data: bytes) -> Iterator[tuple[str, str]]:
    """Each text or number, after the keys that lead to it. Any other value counts as empty."""
    pending: list[tuple[str, Any]] = []
    with suppress(CannotRunError):
        pending = [("", document) for document in parse_documents(data, "")]
    while pending:
        keys, value = pending.pop()
        if isinstance(value, dict):
            pending += ((f"{keys} {key}", item) for key, item in value.items())
        elif isinstance(value, list):
            pending += ((keys, item) for item in value)
        yield keys, str(value) if type(value) in (str, int) else ""


def _spellings(value: str) -> set[str]:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    lines = (line.strip() for line in (*value.splitlines(), *escaped.splitlines()))
    return {line for line in lines if len(line) >= _SHORTEST_VALUE}
