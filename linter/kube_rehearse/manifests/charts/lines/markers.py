"""Finds the template line that wrote each key, by one more render.

In a copy of the templates, each line that starts with a key gets a sibling key before it, which holds the
line's number. Unlike a comment, a sibling lasts through `fromYaml`, `merge` and `toYaml`.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from kube_rehearse.manifests.charts.actions import ACTION
from kube_rehearse.manifests.charts.command import HelmFailedError
from kube_rehearse.manifests.charts.files import templates_of
from kube_rehearse.manifests.charts.invocation import Invocation
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_map

KEY_LINE = re.compile(rb"""(?m)^([ \t]*(?:- +)*)["']?([\w./-]+)["']?:(?=\s|\0|$)""")
_MARKER = "rehearse-line-"
_SOURCE = re.compile(r"(?m)^(?=---\n# Source: )")


class TemplateLine(NamedTuple):
    file: PurePosixPath
    number: int
    """From 1."""


class MarkedRender:
    def __init__(self, invocation: Invocation, keys: Collection[str] | None = None) -> None:
        """With `keys`, only those are marked, which disturbs a chart less."""
        self._lines: dict[str, tuple[TemplateLine, str]] = {}
        marked = {name: self._marked(name, text, keys) for name, text in templates_of(invocation.chart.files)}
        try:
            output = replace(invocation, more_files=invocation.more_files | marked, is_lenient=True).run()
        except (HelmFailedError, CannotRunError):  # Then a finding points at the template as a whole.
            output = ""
        self._outputs = _SOURCE.split(output)

    def twin_of(self, body: Json, template: str | None, rank: int) -> Json | None:
        """The marked form of an object. `rank` counts the objects of its kind and template before it."""
        heading = f"---\n# Source: {template}\n" if template else ""
        texts = (text for text in self._outputs if text.startswith(heading))
        found = [one.body for text in texts for one in read_text(text, "", "helm").manifests]
        of_kind = [one for one in found if one["kind"] == body["kind"]]
        named = [one for one in of_kind if id_of(one) == id_of(body)]
        if len(named) == 1:
            return named[0]
        return of_kind[rank] if template and rank < len(of_kind) else None

    def line_of(self, twin: Json, path: FieldPath) -> tuple[TemplateLine, int] | None:
        """The line of the deepest key on the path that a template spells out, and how deep that is."""
        for depth in range(len(path), 0, -1):
            *parents, key = path[:depth]
            siblings = dig_map(twin, *parents)
            if isinstance(key, int):  # An item of a list starts at its first key.
                siblings = dig_map(twin, *parents, key)
                lines = [self._lines[name][0] for name in siblings if name in self._lines][:1]
            else:
                marks = (self._lines[name] for name in siblings if name in self._lines)
                lines = [line for line, marked in marks if marked == key]
            if lines:
                return lines[-1], depth
        return None

    def _marked(self, name: PurePosixPath, text: bytes, keys: Collection[str] | None) -> bytes:
        # Actions are blanked, as their lines are no YAML. \1 ends one that trims the space after it.
        plain = ACTION.sub(
            lambda one: b"\0" * (len(one[0]) - 1) + (b"\1" if one[0][-3:] == b"-}}" else b"\0"), text
        )
        pieces, done, number = [], 0, 1
        for line in KEY_LINE.finditer(plain):
            lead, key = line[1], line[2].decode()
            if keys is not None and key not in keys:
                continue
            number += text.count(b"\n", done, line.end(1))
            marker = f"{_MARKER}{len(self._lines)}"
            self._lines[marker] = TemplateLine(name, number), key
            is_trimmed = plain[max(0, line.start() - 80) : line.start()].rstrip().endswith(b"\1")
            indent = b" " * len(lead.lstrip() if is_trimmed else lead)
            pieces += [text[done : line.end(1)], marker.encode(), b": x\n", indent]
            done = line.end(1)
        return b"".join((*pieces, text[done:]))


def existing_part(body: Any, path: FieldPath) -> FieldPath:
    """The path as far as the object has it."""
    for depth, part in enumerate(path):
        holder = dig(body, *path[:depth])
        is_index = isinstance(holder, list) and isinstance(part, int) and part < len(holder)
        if not is_index and not (isinstance(holder, dict) and part in holder):
            return path[:depth]
    return path
