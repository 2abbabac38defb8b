import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_rehearse.reports.common.line_diffs import changed_lines
from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write

USUAL = [f"setting{n} = the usual value" for n in range(12)]
FLAGS = [f"--flag-number-{n}=some-long-value" for n in range(6)]
PAIRS = {
    "a line": [config_map(data={"a": "\n".join([*USUAL, word, *USUAL])}) for word in ("before", "CHANGED")],
    "one long line": [config_map(data={"a": " ".join([*USUAL, word])}) for word in ("before", "CHANGED")],
    "a long line of many": [
        config_map(data={"a": "a\n" + " ".join([*USUAL, word])}) for word in ("b", "CHANGED")
    ],
    "an argument": [deployment(container={"args": FLAGS + more}) for more in ([], ["--CHANGED"])],
    "a new item": [
        deployment(container={"env": [{"name": "A"}, *more]})
        for more in ([], [{"name": "B" * 100, "value": "CHANGED"}])
    ],
}


def report(tmp_path, old, new, *flags):
    write(tmp_path / "old.json", old)
    write(tmp_path / "new.json", new)
    return rehearse("-f", "new.json", "--base", "old.json", *flags, cwd=tmp_path).out


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
def test_the_changed_part_is_shown(tmp_path, pair, output):
    assert "CHANGED" in report(tmp_path, *pair, "--diff", "-o", output)


def test_a_changed_line_has_two_lines_of_context(tmp_path):
    (change,) = json.loads(report(tmp_path, *PAIRS["a line"], "--diff", "-o", "json"))["plan"][0]["changes"]
    context = [f"  {line}" for line in (*USUAL[-2:], *USUAL[:2])]
    assert change["lines"] == [*context[:2], "- before", "+ CHANGED", *context[2:]]
    assert change["old"] != change["new"]


LINES = st.lists(st.sampled_from("abc"), min_size=1, max_size=12)


@given(LINES, LINES)
def test_the_marked_lines_account_for_the_whole_difference(old, new):
    lines = changed_lines(old, new)
    removed, added = ([line[2:] for line in lines if line[0] == sign] for sign in "-+")
    assert sorted(old + added) == sorted(new + removed)
    assert bool(lines) == (old != new)


def test_a_huge_change_says_that_there_is_more():
    lines = changed_lines([f"a{n}" for n in range(50_000)], [f"b{n}" for n in range(50_000)])
    assert len(lines) == 201
    assert "more lines" in lines[-1]
