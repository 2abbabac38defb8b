"""The comments that silence a rule, each with the line that it applies to."""

import re
from collections.abc import Iterator

from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.model.findings import Location
from kube_rehearse.model.sources import IGNORE_COMMENT

_NUMBERED = re.compile(re.escape(IGNORE_COMMENT) + r"<(\d{1,9})>")


def ignore_comments(origin: TextOrigin) -> Iterator[tuple[Location, str]]:
    """A comment after code applies to its own line, and any other to the next line of code."""
    document = origin.document
    if IGNORE_COMMENT not in document.text:
        return
    lines = document.text.split("\n")
    in_values = _markers_in_values(lines, origin)
    waiting = []
    for number, line in enumerate(lines):
        before, marker, rest = line.partition(IGNORE_COMMENT)
        if marker and number not in in_values and not before.lstrip().startswith("#"):
            waiting.append(rest)
        if waiting and line.lstrip()[:1] not in ("", "#"):
            location = Location(origin.file, document.line + number + 1, template=origin.template)
            yield from ((location, text) for text in waiting)
            waiting = []


def _markers_in_values(lines: list[str], origin: TextOrigin) -> set[int]:
    """Only the parser can tell a comment from text: number each marker, and see which reach a value."""
    numbered = (line.replace(IGNORE_COMMENT, f"{IGNORE_COMMENT}<{n}>", 1) for n, line in enumerate(lines))
    documents = documents_of("\n".join(numbered), origin.document.grammar)
    return set(map(int, _NUMBERED.findall(repr([one.parsed.value for one in documents]))))
