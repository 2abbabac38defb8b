"""The quick parser may give up, but may never disagree with the exact one."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from kube_rehearse.manifests.syntax import exact, quick
from kube_rehearse.manifests.syntax.nodes import root_of
from kube_rehearse.manifests.syntax.quick_places import place_of
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.manifests.text import read_text

KEYS = ["a", "b", "c d", "'q'", '"k"', "y", "1", "~", "f:x", "a#b", ".", "é", "<<", "g "]
VALUES = [
    *("", "", "", "x", "yes", "0644", "1e3", "~", "a b", "a #c", "# c", "--x", "-", "a: b", "x\t", "..."),
    *("'it''s'", '"a\\n\\u00e9"', '"open', "'open", 'close"', "close'", "end\\", "'a' #c"),
    *("|", "|-", "|+", ">", ">-", "|2", "[]", "{}", "[a:b, -x]", "{a: 1, b: [c]}", "&x 1", "*x", "!!str 1"),
]
NOISE = " \n:-#'\"[]{},|>\\\t?&*!%\r\x85\xa0"


def nearly_yaml(pick):
    lines, indent = [], 0
    for number in range(pick.randint(1, 5)):
        start = pick.choice(["{}: ", "{}: ", "{}: ", "- {}: ", "- ", ""]) if number else "{}: "
        lines.append(" " * indent + start.format(pick.choice(KEYS)) + pick.choice(VALUES))
        indent = max(0, indent + pick.choice([0, 0, 2, 2, 1, -2]))
    text = "\n".join(lines)
    if pick.random() < 0.3:
        at = pick.randrange(len(text))
        text = text[:at] + pick.choice(NOISE) + text[at:]
    return text + "\n"


def paths_in(value, path=()):
    yield from (path, (*path, "absent"))
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_in(item, (*path, key))


def agrees(text, grammar=Grammar.KUBECTL):
    """False if the quick parser gave up."""
    parsed = quick.parse(text, grammar)
    if parsed is None:
        return False
    assert repr(parsed) == repr(exact.parse(text, grammar)), text
    places_found(text, parsed.value, grammar)
    return True


def places_found(text, value, grammar=Grammar.KUBECTL):
    """For each path, whether it has a quick place, which must be that of the tree."""
    root, places = root_of(text, grammar), {path: place_of(text, grammar, path) for path in paths_in(value)}
    assert all(place in (None, root.find(path)) for path, place in places.items()), text
    return [place is not None for place in places.values()]


RANDOMS = st.randoms(use_true_random=True)


@settings(max_examples=40)
@given(RANDOMS, st.sampled_from(Grammar))
def test_both_parsers_agree_on_text_that_is_nearly_yaml(pick, grammar):
    assert sum(agrees(nearly_yaml(pick), grammar) for _ in range(200)) > 5


WORDS = st.text(" \n'\"\\:#-abé1", max_size=40) | st.sampled_from(["yes", "null", "0644", "1e3"])
DATA = st.recursive(
    WORDS | st.integers(-9, 9) | st.booleans() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", min_size=1), inner, max_size=3)
    ),
    max_leaves=8,
)


def test_both_parsers_agree_on_what_an_emitter_writes():
    outcomes = []

    @settings(max_examples=150)
    @given(DATA, st.sampled_from([None, "|", ">", "'", '"']), st.sampled_from([None, False]))
    def compare(data, style, flow):
        yaml = YAML(typ="safe", pure=True)
        yaml.default_style, yaml.default_flow_style, yaml.width = style, flow, 20
        yaml.dump({"v": data}, text := io.StringIO())
        outcomes.append(agrees(text.getvalue()))

    compare()
    assert sum(outcomes) > 0.4 * len(outcomes), "the quick parser gave up on too much for this to compare"


@settings(max_examples=40)
@given(RANDOMS)
def test_the_place_of_a_key_holds_that_key(pick):
    for text in (nearly_yaml(pick) for _ in range(100)):
        if (parsed := quick.parse(text, Grammar.KUBECTL)) and parsed.value:
            root = root_of(text)
            for path in (path for path in paths_in(parsed.value) if path[-1:] in (("a",), ("c d",), ("é",))):
                line, column, length = root.find(path)
                assert text.split("\n")[line][column : column + length].strip("'\"") == path[-1], text


def test_nearly_all_of_the_fixtures_are_read_quickly():
    files = sorted(Path(__file__).parents[3].glob("fixtures/**/after.yaml"))[:40]
    texts = [text + "\n" for file in files for text in file.read_text().split("\n---\n")]
    assert sum(map(agrees, texts)) > 0.8 * len(texts)
    found = [one for text in texts for one in places_found(text, exact.parse(text, Grammar.KUBECTL).value)]
    assert sum(found) > 0.7 * len(found)


@pytest.mark.parametrize(
    "text",
    [
        "description: one\n  two\n\n  three\nnext: 1\n",
        "description: 'it''s\n  long'\n",
        'description: "one \\\n  \\ two"\n',
        "script: |-\n  a\n  \tb\n\n  # c\nlist:\n- >\n  a\n  b\n",
        'fieldsV1:\n  .: {}\n  k:{"name":"a"}: {}\n',
    ],
)
def test_the_styles_of_generated_manifests_are_read_quickly(text):
    assert agrees(text)


@settings(max_examples=300)
@given(RANDOMS.map(nearly_yaml) | st.text(NOISE + 'a1"', max_size=30) | DATA.map(json.dumps))
@example("{" * 5000)
@example('{"a":' * 5000)
@example('{"a":' + "9" * 5000 + "}")
@example("a: " + "9" * 5000)
@example("a: !%ff b")
def test_any_text_gives_objects_or_a_located_problem(text):
    for whole in (text, f"apiVersion: v1\nkind: X\n{text}", f"kind: List\nitems:\n- {text}"):
        found = read_text(whole, "f.yaml", "kubectl")
        places = [problem.location for problem in found.problems]
        places += [one.origin.locate(path) for one in found.manifests for path in paths_in(one.body)]
        assert all(place.line >= 1 and place.column >= 1 and place.length >= 1 for place in places)
