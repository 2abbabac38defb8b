import pytest

from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write

BAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n{}  name: Bad{}\n"


@pytest.fixture
def check(tmp_path):
    def run(*arguments, **config):
        targets = {"app": {"files": ["deploy"], "offline": True}}
        write(tmp_path / ".rehearse.yaml", {"format": 1, "targets": targets, **config})
        report = rehearse("-o", "json", *arguments, cwd=tmp_path).report
        assert report["plan"][-1]["action"] == "reject"
        return [f"{finding['severity']} {finding['rule']}" for finding in report["findings"]]

    write(tmp_path / "deploy/app.yaml", config_map("Bad"))
    return run


@pytest.mark.parametrize(("level", "left"), [("note", ["note invalid-value"]), ("off", []), (False, [])])
def test_severity_per_rule(check, level, left):
    assert check(rules={"invalid-value": level}) == left


@pytest.mark.parametrize(
    "ignore",
    [
        {"rule": "invalid-value"},
        {"object": "ConfigMap/B*"},
        {"object": "ConfigMap/default/Bad", "target": "app"},
        {"path": "deploy"},
        {"path": "."},
        {"path": "./deploy/*.yaml", "rule": ["schema", "invalid-value"]},
    ],
)
def test_a_configured_ignore_silences_what_it_matches(check, ignore):
    assert check(ignore=[{**ignore, "reason": "known"}]) == []


@pytest.mark.parametrize("ignore", [{"rule": "schema"}, {"object": "Secret/Bad"}, {"path": "dep"}])
def test_one_that_matches_nothing_is_reported_only_when_all_targets_run(check, ignore):
    ignores = [{**ignore, "reason": "known"}]
    assert check(ignore=ignores) == ["error invalid-value", "note unused-ignore"]
    assert check("-f", "deploy", "--offline", ignore=ignores) == ["error invalid-value"]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("schema, invalid-value: known", []),
        ("invalid-value", ["error invalid-value", "warning unused-ignore"]),
        ("invalid-valeu: known", ["error invalid-value", "warning unused-ignore"]),
        ("schema: known", ["error invalid-value", "note unused-ignore"]),
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        BAD.format("  # rehearse-ignore TEXT\n", ""),
        BAD.format("", "  # rehearse-ignore TEXT"),
        BAD.format("  annotations: {kubectl-rehearse/ignore: 'TEXT'}\n", ""),
    ],
    ids=["line above", "same line", "annotation"],
)
def test_an_inline_ignore_needs_a_rule_and_a_reason(check, tmp_path, form, text, left):
    (tmp_path / "deploy/app.yaml").write_text(form.replace("TEXT", text))
    assert check() == left


def test_a_baseline_survives_moved_lines_and_hides_nothing_new(check, tmp_path):
    check()
    assert rehearse("--write-baseline", "known.json", cwd=tmp_path).status == 0
    write(tmp_path / "deploy/app.yaml", deployment(), config_map("Bad"))
    assert check(baseline="known.json") == []
    write(tmp_path / "deploy/app.yaml", config_map("Worse"), config_map("Bad"))
    assert check(baseline="known.json") == ["error invalid-value"]


def test_writing_a_baseline_for_one_target_keeps_the_others(check, tmp_path):
    targets = {name: {"files": ["deploy"], "offline": True} for name in ("a", "b")}
    check(targets=targets)
    for name in targets:
        rehearse("--target", name, "--write-baseline", "known.json", cwd=tmp_path)
    assert check("--baseline", "known.json", targets=targets) == []
