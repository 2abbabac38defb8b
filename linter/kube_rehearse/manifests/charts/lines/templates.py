"""Reads a template's text around a line: what stands under it, and which values and helpers it names."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from kube_rehearse.manifests.charts.actions import ACTION, tokens_of
from kube_rehearse.manifests.charts.files import ChartFiles, templates_of
from kube_rehearse.manifests.charts.lines.markers import KEY_LINE, TemplateLine

Keys = tuple[str, ...]
_Helper = tuple[TemplateLine, list[tuple[int, bytes]]]
"""Its `define`, and its actions with their lines."""

_OPENS_BLOCK = (b"if", b"with", b"range", b"define", b"block")
_WRITES_NOTHING = re.compile(rb"\s*(?:(?:if|with|range|define|else|end)\b|\$\w*\s*:?=)")
_INCLUDE = re.compile(rb'\b(?:include|template)\s+"([^"]+)"')
_DEFINE = re.compile(rb'\s*define\s+"([^"]+)"')
_ASSIGNMENT = re.compile(rb"\s*(\$\w+)\s*:?=")
_FORMAT = re.compile(rb'\bprintf\s+"([^"]+)"')
_VERB = re.compile("%[sdv]")
_MOST_ASSIGNMENTS = 6
_SHORTEST_EVIDENCE = 2
_FURTHEST_HELPER = 2


class Template:
    def __init__(self, text: bytes) -> None:
        self.lines = text.decode(errors="replace").split("\n")
        self.actions: list[tuple[int, bytes]] = []
        """Each with the number of the line that it starts on."""
        number, done = 1, 0
        for action in ACTION.finditer(text):
            number, done = number + text.count(b"\n", done, action.start()), action.start()
            if action["code"]:
                self.actions.append((number, action["code"]))
        blanked = ACTION.sub(lambda action: b"\0" + b"\n" * action[0].count(b"\n"), text)
        self._literals = blanked.decode(errors="replace").split("\n")

    def code_on(self, number: int) -> list[bytes]:
        return [code for at, code in self.actions if at == number]

    def block_at(self, number: int) -> range:
        """The line, and those that are indented under it. A line of actions alone may write any of them."""
        own = self._literals[number - 1]
        depth = len(own) - len(own.lstrip(" -"))
        for end in range(number + 1, len(self._literals) + 1):
            text = self._literals[end - 1]
            indent = len(text) - len(text.lstrip(" "))
            is_outside = indent < depth or (indent == depth and not text.lstrip().startswith("- "))
            if (text.strip("\0 \t\r") and is_outside) or any(map(_DEFINE.match, self.code_on(end))):
                return range(number, end)
        return range(number, len(self._literals) + 1)

    def writes(self, number: int) -> bool:
        return not all(map(_WRITES_NOTHING.match, self.code_on(number)))

    def line_like(self, rendered: str, numbers: range) -> int | None:
        """The line whose own text accounts for most of a rendered line. A key's line would have a marker."""
        rendered = rendered.strip()
        scores = {}
        for number in numbers:
            parts = self._literals[number - 1].strip().split("\0")
            evidence = sum(map(str.isalnum, "".join(parts)))
            is_marked = number != numbers.start and KEY_LINE.match(parts[0].encode())
            if evidence >= _SHORTEST_EVIDENCE and not is_marked and _fits(parts, rendered):
                scores[number] = evidence
        return max(scores, key=scores.__getitem__, default=None)

    def code_behind(self, number: int) -> list[bytes]:
        """The line's actions, the `with` and `range` around them, and what sets the variables of those."""
        own, blocks = self.code_on(number), []
        before = [code for at, code in self.actions if at < number]
        for code in before:
            word = (code.split() or [b""])[0]
            if word in _OPENS_BLOCK:
                blocks.append(code if word in (b"with", b"range") else b"")
            elif word == b"end" and blocks:
                blocks.pop()
        if any(token[:1] in b".$" and b"Values" not in token for code in own for token in tokens_of(code)):
            own += [code for code in blocks if code][-2:]
        variables = {
            token.partition(b".")[0] for code in own for token in tokens_of(code) if token[:1] == b"$"
        }
        setting = [code for code in before if (found := _ASSIGNMENT.match(code)) and found[1] in variables]
        return own + setting[-_MOST_ASSIGNMENTS:]


class Templates:
    def __init__(self, files: ChartFiles) -> None:
        self._files = files
        self._read: dict[PurePosixPath, Template] = {}

    def __getitem__(self, name: PurePosixPath) -> Template:
        if name not in self._read:
            self._read[name] = Template(self._files[name])
        return self._read[name]

    def helper_line(self, line: TemplateLine, value: object) -> tuple[TemplateLine, bool] | None:
        """The line of an included helper whose `printf` gives the value, with True; else its `define`."""
        first = helpers = list(self._included(self[line.file].code_on(line.number)))
        for _ in range(_FURTHEST_HELPER):
            for start, body in helpers:
                for number, code in body:
                    formats = (_VERB.split(one.decode(errors="replace")) for one in _FORMAT.findall(code))
                    if any(any(parts) and _fits(parts, str(value)) for parts in formats):
                        return start._replace(number=number), True
            helpers = list(self._included([code for _, body in helpers for _, code in body]))
        return (first[0][0], False) if first else None

    def keys_named(self, line: TemplateLine) -> list[set[Keys]]:
        """Chains such as `image.tag`: those of the line itself, then of its helpers, then of theirs."""
        levels = [self[line.file].code_behind(line.number)]
        for _ in range(_FURTHEST_HELPER):
            levels.append([code for _, body in self._included(levels[-1]) for _, code in body])
        return [{keys for code in level for keys in _chains_in(code)} for level in levels]

    def _included(self, codes: list[bytes]) -> Iterator[_Helper]:
        names = dict.fromkeys(name for code in codes for name in _INCLUDE.findall(code))
        return (self._helpers[name] for name in names if name in self._helpers)

    @cached_property
    def _helpers(self) -> dict[bytes, _Helper]:
        """Of two with one name, Helm keeps the one nearest to the top chart."""
        helpers = {}
        defining = (name for name, text in templates_of(self._files) if b"define" in text)
        for name in sorted(defining, key=lambda name: -len(name.parts)):
            body: list[tuple[int, bytes]] = []
            for number, code in self[name].actions:
                if defined := _DEFINE.match(code):
                    body = []
                    helpers[defined[1]] = TemplateLine(name, number), body
                body.append((number, code))
        return helpers


def _chains_in(code: bytes) -> Iterator[Keys]:
    """`$.Values.a.b` gives ("Values", "a", "b"), and `.b` or `$item.b` give ("b",)."""
    for token in tokens_of(code):
        keys = tuple(token.decode(errors="replace").split(".")[1:])
        if token[:1] in b".$" and any(keys) and keys[0] not in ("Release", "Chart", "Capabilities"):
            yield keys[keys.index("Values") :] if "Values" in keys else keys


def _fits(parts: list[str], text: str) -> bool:
    """Whether the text is these parts with anything between them."""
    if len(parts) == 1:
        return text == parts[0]
    position = len(parts[0])
    for part in parts[1:-1]:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return text.startswith(parts[0]) and text[position:].endswith(parts[-1])
