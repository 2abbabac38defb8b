"""Users' text as Markdown that shows it, and does nothing else."""

import re
from collections.abc import Iterable

from kube_rehearse.reports.common.escaping import printable

_LONGEST = 2000
_MARKUP = re.compile(r"[\\`*_\[\]|~#$!]")
# A zero-width space keeps `@name` from notifying anyone, and `://` from becoming a link.
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})


def prose(text: str) -> str:
    return _inert(_MARKUP.sub(r"\\\g<0>", _clipped(text)))


def html(text: str) -> str:
    """For a `<summary>`, in which Markdown is not read."""
    return _inert(_clipped(text))


def code(text: object) -> str:
    shown = _clipped(str(text))
    ticks = _ticks(shown, 1)
    return f"{ticks} {shown} {ticks}" if "`" in shown else f"`{shown}`"


def fenced(language: str, lines: Iterable[str]) -> str:
    text = "\n".join(map(printable, lines))
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"


def _clipped(text: str) -> str:
    return printable(text if len(text) <= _LONGEST else text[:_LONGEST] + "...")


def _inert(text: str) -> str:
    return text.translate(_HTML).replace("://", ":&#8203;//").replace("www.", "www&#8203;.")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
