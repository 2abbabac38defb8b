import json

import pytest

from kube_rehearse import api
from tests.support.cli import rehearse
from tests.support.manifests import config_map, write

RULE = """
from kube_rehearse.api import Problem, Severity, Spot, rule

@rule("{id}", Severity.WARNING, "Mine.", "Why.")
def mine(rehearsal):
    yield Problem("found", "mend it", (Spot(rehearsal.steps[{step}], ("data", "a")),))
"""


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "app.json", config_map("Bad"))
    return tmp_path


def check(folder, *arguments):
    return rehearse("-f", "app.json", "--offline", "-o", "json", *arguments, cwd=folder)


def test_rules_load_by_entry_point(folder, monkeypatch):
    (folder / "team_rules.py").write_text(RULE.format(id="mine", step=0))
    (folder / "team-1.dist-info").mkdir()
    (folder / "team-1.dist-info/METADATA").write_text("Name: team\nVersion: 1\n")
    (folder / "team-1.dist-info/entry_points.txt").write_text("[kubectl_rehearse.rules]\nteam = team_rules\n")
    monkeypatch.syspath_prepend(folder)
    assert [(f["rule"], f["locations"][0]["line"]) for f in check(folder).report["findings"]] == [
        ("invalid-value", 5),
        ("mine", 8),
    ]


def test_a_rule_that_crashes_is_reported_and_the_others_run(folder):
    (folder / "mine.py").write_text(RULE.format(id="mine", step=7))
    result = check(folder, "--rules", "mine.py")
    assert (result.status, "rule mine crashed" in result.err) == (2, True)
    assert [finding["rule"] for finding in json.loads(result.out)["findings"]] == ["invalid-value"]


@pytest.mark.parametrize(
    ("source", "message"),
    [(RULE.format(id="schema", step=0), "two rules have the id"), ("def", "SyntaxError")],
)
def test_rules_that_cannot_load_stop_the_run(folder, source, message):
    (folder / "mine.py").write_text(source)
    result = check(folder, "--rules", ".")
    assert (result.status, message in result.err) == (2, True)


def test_the_api_returns_the_json_report(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert api.rehearse(files=["app.json"], offline=True) == check(folder).report
    with pytest.raises(api.CannotRunError, match="no setting 'ofline'"):
        api.rehearse(files=["app.json"], ofline=True)


@pytest.mark.parametrize(
    "text", ["raise SystemExit", RULE.format(id="mine", step="__import__('sys').exit()")]
)
def test_a_rule_that_exits_passes_nothing(folder, text):
    (folder / "mine.py").write_text(text)
    result = check(folder, "--rules", "mine.py")
    assert (result.status, "SystemExit" in result.err) == (2, True)
