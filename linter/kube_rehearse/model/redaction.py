"""Takes confidential text out of findings.

A rule shows values through `display.show`. But a path names a Secret's keys, and a CRD's rule, an admission
policy or a user's own rule may quote anything.
"""

import binascii
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from kube_rehearse.model.display import HIDDEN, Hidden, as_text, shortened
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.secrets import confidential_keys, confidential_values
from kube_rehearse.model.values import Json, Unknown

_SHORTEST = 8
"""Shorter text is too likely to be an ordinary word of the message."""


def redacted(findings: Iterable[Finding], rehearsal: Rehearsal) -> Iterator[Finding]:
    redactors: dict[ObjectId, _Redactor] = {}
    for finding in findings:
        about = finding.object
        if about and about not in redactors:
            redactors[about] = _Redactor(_confidential_texts(about, rehearsal))
        yield redactors[about].finding(finding) if about else finding


def texts_in(value: Any) -> Iterator[str]:
    """Each scalar as text, and also decoded where it is base64."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value is not None and not isinstance(value, Unknown | Hidden):
        yield str(value)
        with suppress(ValueError):
            yield binascii.a2b_base64(str(value), strict_mode=True).decode()


def _confidential_texts(about: ObjectId, rehearsal: Rehearsal) -> set[str]:
    steps = rehearsal.steps_by_object.get(about, ())
    bodies = [
        one for step in steps for one in (step.before, step.after, step.manifest and step.manifest.body)
    ]
    texts = {text for body in bodies or [rehearsal.before.get(about)] if body for text in _of_object(body)}
    # A user name is often the object's own name too, and hiding that would give it away.
    texts = {text for text in texts if text not in str(about)}
    quoted = {form for text in texts for form in (as_text(text)[1:-1], shortened(as_text(text))[1:-1])}
    return texts | quoted


def _of_object(body: Json) -> Iterator[str]:
    yield from texts_in(list(confidential_values(body).values()))
    yield from confidential_keys(body)


class _Redactor:
    """Looks texts up by their first characters, as an object may have thousands, and as many findings."""

    def __init__(self, texts: set[str]) -> None:
        self._texts = texts
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for text in texts:
            if len(text) >= _SHORTEST:
                self._lengths[text[:_SHORTEST]].add(len(text))

    def finding(self, finding: Finding) -> Finding:
        if not self._lengths:
            return finding
        return finding._replace(
            message=self._text(finding.message),
            remedy=self._text(finding.remedy),
            field=finding.field and self._text(finding.field),
            details=tuple((self._text(label), self._text(text)) for label, text in finding.details),
            # A command with a part missing would do harm.
            commands=() if any(self._text(one) != one for one in finding.commands) else finding.commands,
            locations=tuple(
                one._replace(excerpt=None) if one.excerpt and self._text(one.excerpt) != one.excerpt else one
                for one in finding.locations
            ),
        )

    def _text(self, text: str) -> str:
        pieces, at = [], 0
        while at < len(text):
            lengths = self._lengths.get(text[at : at + _SHORTEST], ())
            length = max((one for one in lengths if text[at : at + one] in self._texts), default=0)
            pieces.append(HIDDEN if length else text[at])
            at += length or 1
        return "".join(pieces)
