"""Locations in a file, with an excerpt unless it might show a Secret's value."""

import re
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from kube_rehearse.manifests.syntax.documents import Document
from kube_rehearse.manifests.syntax.parsed import Place
from kube_rehearse.model.display import Hidden, with_hidden
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.secrets import confidential_values, may_hold_secret, names_credential
from kube_rehearse.model.values import Json, dig, dig_map, dig_text

_PUBLIC: WeakKeyDictionary[Document, bool] = WeakKeyDictionary()
_HIDDEN_FORMS: WeakKeyDictionary[Document, dict[FieldPath, Json]] = WeakKeyDictionary()
_LONGEST_EXCERPT = 400
_STATED_KIND = lazy_pattern(r"""^(?:kind|\s{0,4}"kind"): +["']?(?!\w*List\b)\w+["']?,?\s*$""", re.MULTILINE)
_MORE_THAN_ONE_FIELD = lazy_pattern(r"[&#]|[{\[,]\s*\S")


@dataclass(slots=True, eq=False)
class TextOrigin:
    file: str
    template: str | None
    document: Document
    path: FieldPath = ()
    """Where the object is in its document, if it is an item of a List."""

    @property
    def value(self) -> Any:
        return dig(self.document.parsed.value, *self.path)

    def locate(self, path: FieldPath) -> Location:
        place = self.document.find(self.path + path)
        line = self.document.line_text(place.line)
        shown = is_plainly_public(self.document) or self._is_public(path, line)
        return _location(self.file, self.document, place, line if shown else None, self.template)

    def _is_public(self, path: FieldPath, line: str) -> bool:
        """In a document that holds a Secret. A repeated key may have hidden which object that is."""
        if _MORE_THAN_ONE_FIELD.search(line) or self.document.parsed.duplicates:
            return False
        if not dig_text(self.value, "kind"):
            return False
        forms = _HIDDEN_FORMS.setdefault(self.document, {})
        if self.path not in forms:
            forms[self.path] = with_hidden(self.value)
        value: Any = forms[self.path]
        for part in path:
            value = value if isinstance(value, Hidden) else dig(value, part)
        # The line of a list's item, or of the object itself, is that of its first field.
        while isinstance(value, dict | list) and value and not (path and isinstance(path[-1], str)):
            path = (next(iter(value)) if isinstance(value, dict) else 0,)
            value = dig(value, *path)
        return value is not None and not isinstance(value, Hidden)


def locate_in_text(file: str, document: Document, place: Place, template: str | None = None) -> Location:
    """A place that is known by its line alone. Only a document that says what it is gets an excerpt."""
    shown = is_plainly_public(document)
    return _location(file, document, place, document.line_text(place.line) if shown else None, template)


def is_plainly_public(document: Document) -> bool:
    """It says what kind it is, and nothing in it suggests a Secret."""
    if document not in _PUBLIC:
        body = dig_map(document.parsed.value)
        says_kind = bool(dig_text(body, "kind") or (document.error and _STATED_KIND.search(document.text)))
        _PUBLIC[document] = (
            says_kind
            and not may_hold_secret(document.text)
            and not (document.error and names_credential(document.text))
            and not confidential_values(body)
        )
    return _PUBLIC[document]


def _location(
    file: str, document: Document, place: Place, line: str | None, template: str | None
) -> Location:
    indent = document.column if place.line == 0 else 0
    if line is not None and (indent or len(line) > _LONGEST_EXCERPT):
        line = None
    return Location(
        file, document.line + place.line + 1, indent + place.column + 1, place.length, line, template
    )
