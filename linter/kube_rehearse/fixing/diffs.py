"""A unified diff with no line that might hold a Secret's value, and nothing that a terminal acts on."""

import os
import re
from collections.abc import Iterator

from kube_rehearse.fixing.hunks import hunks
from kube_rehearse.fixing.saving import Change
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.origins import is_plainly_public
from kube_rehearse.manifests.syntax.documents import Document, decode, documents_of
from kube_rehearse.model.display import HIDDEN
from kube_rehearse.model.secrets import may_hold_secret, sets_data
from kube_rehearse.reports.common.escaping import printable, without_commands

_SAYS_NOTHING = re.compile(r"(?:---)?\s*")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def diff_of(change: Change) -> Iterator[str]:
    old, new = (decode(data or b"").removeprefix("\ufeff") for data in (change.old, change.new))
    name = os.path.relpath(change.path)
    yield printable("--- /dev/null" if change.old is None else f"--- a/{name}")
    yield printable(f"+++ b/{name}")
    old_lines, new_lines = _LINE.findall(old), _LINE.findall(new)
    old_shown, new_shown = _public_lines(old, change), _public_lines(new, change)
    if change.old is None:
        new_shown = set() if change.private else set(range(len(new_lines)))
    for hunk in hunks(old_lines, new_lines):
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@"
        for what, old_start, old_end, new_start, new_end in hunk:
            for number in range(old_start, old_end):
                yield from _line(" " if what == "equal" else "-", old_lines[number], number in old_shown)
            for number in range(new_start, new_end) if what != "equal" else ():
                yield from _line("+", new_lines[number], number in new_shown)


def _public_lines(text: str, change: Change) -> set[int]:
    """Those of documents that say what they are. Two JSON documents may share a line."""
    public: set[int] = set()
    private: set[int] = set()
    for document in documents_of(text, lenient=True):
        lines = range(document.line, document.line + document.text.removesuffix("\n").count("\n") + 1)
        (public if _is_public(document, change) else private).update(lines)
    return public - private


def _is_public(document: Document, change: Change) -> bool:
    is_kustomization = change.path.name in KUSTOMIZATION_NAMES
    # A patch may pick a Secret by its name alone.
    if document.error or ((is_kustomization or change.private) and sets_data(document.text)):
        return False
    return not may_hold_secret(document.text) if is_kustomization else is_plainly_public(document)


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _line(sign: str, line: str, is_public: bool) -> Iterator[str]:
    text = line.removesuffix("\n").removesuffix("\r")
    shown = text if is_public or _SAYS_NOTHING.fullmatch(text) else HIDDEN
    yield sign + without_commands("\t".join(map(printable, shown.split("\t"))))
    if not line.endswith("\n"):
        yield "\\ No newline at end of file"
