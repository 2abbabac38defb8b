import codecs
import copy
import json
from typing import NamedTuple

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kube_rehearse.fixing.edits import DeclinedError, Put, Quote, Remove
from kube_rehearse.fixing.text.editor import Splice, edited
from kube_rehearse.fixing.text.source import SourceFile
from kube_rehearse.manifests.text import parse_documents

KEYS = st.sampled_from(["a", "name", "app.io/x", "yes", "1", "é 𝄞", "k: v", "#"])
TEXTS = st.sampled_from(
    ["web", "", "no", "0644", "1e3", "it's", "a, b", "x # y", "[", "é𝄞", "a\nb\n", "\x1b\x85"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 5) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]


class Line(NamedTuple):
    text: str
    path: tuple | None
    """The field that it belongs to; None for a comment or a blank line."""
    whole: bool = False
    """All of that field's value is on this line."""


class Writer:
    """Writes a value in a random mixture of styles, and knows what each line holds."""

    def __init__(self, random, is_json):
        self.random, self.is_json = random, is_json
        self.commas = set()

    def remark(self):
        return "" if self.is_json else self.random.choice(["", "", "  # a, [b]: c"])

    def inline(self, value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.inline(k)}: {self.inline(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        spellings = [json.dumps(value, ensure_ascii=not str(value).isprintable())]
        if isinstance(value, str) and value.isprintable() and not self.is_json:
            spellings.append(value if value in ("a", "name", "web") else "'" + value.replace("'", "''") + "'")
        return self.random.choice(spellings)

    def flow(self, lead, value, path, indent, tail=""):
        if not (value and isinstance(value, dict | list)) or self.random.random() < 0.3:
            return [Line(lead + self.inline(value) + tail + self.remark(), path, whole=True)]
        self.commas.add(path)
        brackets = "{}" if isinstance(value, dict) else "[]"
        lines = [Line(lead + brackets[0] + self.remark(), path)]
        for number, (key, item) in enumerate(items_of(value), 1):
            start = f"{indent}  " + (f"{self.inline(key)}: " if isinstance(key, str) else "")
            comma = number < len(value) or (not self.is_json and self.random.random() < 0.5)
            lines += self.flow(start, item, (*path, key), indent + "  ", "," * comma)
        return [*lines, Line(f"{indent} {brackets[1]}{tail}", path)]

    def block(self, value, path, indent):
        lines = []
        for key, item in items_of(value):
            lines += [Line(text, None) for text in self.random.choice([[], [], [""], ["# note"]])]
            lead = indent + (f"{self.inline(key)}:" if isinstance(key, str) else "-")
            lines += self.field(lead, item, (*path, key), indent)
        return lines

    def field(self, lead, value, path, indent):
        if value is None and self.random.random() < 0.5:
            return [Line(lead + self.remark(), path, whole=True)]
        if value == "a\nb\n":
            return [Line(text, path) for text in (f"{lead} |", f"{indent}      a", f"{indent}      b")]
        if not (value and isinstance(value, dict | list)) or self.random.random() < 0.3:
            return self.flow(f"{lead} ", value, path, indent)
        if isinstance(path[-1], int) and isinstance(value, dict):
            lines = self.block(value, path, indent + "  ")
            first, *rest = lines[next(n for n, line in enumerate(lines) if line.path) :]
            return [first._replace(text=f"{lead} {first.text.lstrip(' ')}"), *rest]
        flush = [0] if isinstance(value, list) and isinstance(path[-1], str) else []
        deeper = indent + " " * self.random.choice([2, 4, *flush])
        return [Line(lead + self.remark(), path), *self.block(value, path, deeper)]


def items_of(value):
    return list(value.items() if isinstance(value, dict) else enumerate(value))


def places_in(value, path=()):
    yield path, value
    for key, item in items_of(value) if isinstance(value, dict | list) else ():
        yield from places_in(item, (*path, key))


def draw_edit(data, value):
    """An edit, the value that it must yield, and how many entries the edited collection had."""
    expected = copy.deepcopy(value)
    holders = [place for place in places_in(expected) if isinstance(place[1], dict | list)]
    path, holder = data.draw(st.sampled_from(holders))
    keys, size = [key for key, _ in items_of(holder)], len(holder)
    if keys and data.draw(st.booleans()):
        key = data.draw(st.sampled_from(keys))
        del holder[key]
        return Remove((*path, key)), expected, size
    key, new = (
        data.draw(st.sampled_from([*keys, "on" if isinstance(holder, dict) else size])),
        data.draw(VALUES),
    )
    if key == size and isinstance(holder, list):
        holder.append(None)
    holder[key] = new
    return Put((*path, key), new), expected, size


def may_change(line, edit, size):
    if line.path is None:
        return False
    within = line.path[: len(edit.path)] == edit.path
    emptied = isinstance(edit, Remove) and size == 1 and line.path == edit.path[:-1]
    return within or emptied or (line.whole and edit.path[: len(line.path)] == line.path)


@settings(max_examples=600)
@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=4), st.randoms(use_true_random=True), st.data())
def test_an_edit_yields_the_intended_value_and_leaves_every_other_line(value, random, data):
    writer = Writer(random, is_json=random.random() < 0.25)
    lines = writer.flow("", value, (), "") if writer.is_json else writer.block(value, (), "")
    newline, (mark, encoding) = random.choice(["\n", "\r\n"]), random.choice(ENCODINGS)
    ending = random.choice([newline, ""])
    before = mark + (newline.join(line.text for line in lines) + ending).encode(encoding)
    assert parse_documents(before, "") == [value]
    edit, expected, size = draw_edit(data, value)
    assume(expected)

    source = SourceFile(before)
    after = source.data_with([Splice(0, len(source.text), edited(source.text, edit)[0])])

    assert json.dumps(parse_documents(after, "")) == json.dumps([expected])
    assert after.startswith(mark)
    text = after[len(mark) :].decode(encoding)
    if writer.is_json:
        assert json.loads(text) == expected
    if len(lines) > 1 or ending:
        assert "\n" not in text.replace(newline, "") and "\r" not in text.replace(newline, "")
    left = iter(text.split(newline) if len(lines) > 1 or ending else text.splitlines())
    inside = [n for n, line in enumerate(lines) if line.path and line.path[: len(edit.path)] == edit.path]
    for number, line in enumerate(lines):
        if may_change(line, edit, size) or (inside and inside[0] < number < inside[-1]):
            continue
        # In a flow collection, the entry before the last gains or loses its comma.
        is_neighbour = edit.path[:-1] in writer.commas and line.path and line.path[:-1] == edit.path[:-1]
        if is_neighbour:
            assert any(one.replace(",", "") == line.text.replace(",", "") for one in left), line
        elif line.text or ending:
            assert line.text in left, line
    if all(line.text for line in lines):
        assert text.endswith("\n") == bool(ending)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a: 0644 # mode\n", Quote(("a",)), 'a: "0644" # mode\n'),
        ("a: [x, yes]\n", Quote(("a", 1)), 'a: [x, "yes"]\n'),
        ('{"a":1.10}', Quote(("a",)), '{"a":"1.10"}'),
        ("a: 'x'\n", Put(("a",), "it's"), "a: 'it''s'\n"),
        ('a: "x"\n', Put(("a",), "z"), 'a: "z"\n'),
        ("a: x\n", Put(("a",), "no"), 'a: "no"\n'),
        ("a:\n    b: 1\n# c\n", Put(("d", "e"), None), "a:\n    b: 1\nd:\n    e: null\n# c\n"),
        ("a: |+\n  x\n\nb: 1\n", Remove(("a",)), "b: 1\n"),
        ("a: |+\n  x\n\n", Put(("b",), 1), "a: |+\n  x\n\nb: 1\n"),
        ("a: {b: 1, c: 2}\n", Remove(("a", "c")), "a: {b: 1}\n"),
        ("a: {b: 1, c: 2}\n", Remove(("a", "b")), "a: {c: 2}\n"),
        ("a: [--at=:80]\n", Put(("a", 1), "z"), "a: [--at=:80, z]\n"),
        ("a: # none left\n- 1\n", Remove(("a", 0)), "a: [] # none left\n"),
        ("a: &x 1\nb: *x\nc: 2\n", Remove(("c",)), "a: &x 1\nb: *x\n"),
        ('{\n\t"a": 1\n}', Put(("b", "c"), 2), '{\n\t"a": 1,\n\t"b": {\n\t\t"c": 2\n\t}\n}'),
        ('{"a": "\\ud834\\udd1e", "b": 1}', Remove(("b",)), '{"a": "\\ud834\\udd1e"}'),
    ],
)
def test_new_text_follows_the_style_around_it(before, edit, after):
    assert edited(before, edit)[0] == after


@pytest.mark.parametrize(
    ("text", "edit", "why"),
    [
        ("a: &x {b: 1}\nc: *x\n", Put(("a", "b"), 2), "an anchor"),
        ("a: &x {b: 1}\nc: *x\n", Put(("c", "b"), 2), "an alias"),
        ("a: &x {b: 1}\nc: {<<: *x, b: 2}\n", Remove(("c", "b")), "a merge key"),
        ("a: {b: &x 1}\nc: *x\n", Remove(("a",)), "uncertain"),
        ("a: !!int 1\n", Quote(("a",)), "a tag"),
        ("a: 1\na: 2\n", Remove(("a",)), "a repeated key"),
        ("a: [b: 1]\n", Put(("a", 0, "c"), 2), "no braces"),
        ("a: |\n  x\nb: 1\n  # would join the text\n", Remove(("b",)), "uncertain"),
        ("yes: 1\n", Quote(("yes",)), "not written as the server reads it"),
    ],
)
def test_an_uncertain_edit_is_declined(text, edit, why):
    with pytest.raises(DeclinedError, match=why):
        edited(text, edit)


def test_a_file_that_would_not_survive_decoding_is_declined():
    with pytest.raises(DeclinedError, match="neither UTF-8"):
        SourceFile(b"a: caf\xe9\n")
