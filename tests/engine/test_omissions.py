import json

from kube_rehearse.config.file import read_config
from kube_rehearse.engine.registry import builtin_rules
from kube_rehearse.engine.run import run
from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write
from tests.support.scenarios import FIXTURES, dump_flags


def rules_of(report):
    return [(finding["rule"], finding["severity"]) for finding in report["findings"]]


def test_a_dump_that_shows_none_of_the_input_is_no_all_clear(tmp_path):
    write(tmp_path / "app.json", config_map("a"), config_map("b"))
    write(tmp_path / "other.json", config_map("c", namespace="default"))
    write(tmp_path / "part.json", config_map("a", namespace="default"))

    def check(*flags):
        return rehearse("-f", "app.json", *flags, "-o", "json", cwd=tmp_path)

    assert rules_of(check("--snapshot", "other.json").report) == [("not-rehearsed", "warning")]
    assert check("--snapshot", "other.json", "--fail-on", "warning").status == 1
    for flags in (
        ["--snapshot", "part.json"],
        ["--snapshot", "other.json", "--assume-complete"],
        ["--offline"],
    ):
        assert rules_of(check(*flags).report) == []


def test_targets_read_their_snapshot_once(tmp_path):
    write(tmp_path / "app.json", config_map("a"))
    write(tmp_path / "dump.json", config_map("a", namespace="default"))
    targets = {name: {"files": ["app.json"], "snapshot": "dump.json"} for name in "ab"}
    write(tmp_path / "config.yaml", {"format": 1, "targets": targets})
    report = run(list(read_config(str(tmp_path / "config.yaml")).targets.values()), builtin_rules())
    first, second = (result.rehearsal.steps[0].before for result in report.results)
    assert first is second is not None


def test_writing_a_baseline_also_writes_the_other_files(tmp_path):
    write(tmp_path / "app.json", deployment("a", image=""))
    flags = ["--write-baseline", "baseline.json", "--save-state", "state.json", "-o", "json=report.json"]
    result = rehearse("-f", "app.json", *dump_flags(FIXTURES / "empty-cluster.json"), *flags, cwd=tmp_path)
    baseline, state, report = (
        json.loads((tmp_path / name).read_text()) for name in ("baseline.json", "state.json", "report.json")
    )
    assert result.status == 0
    assert len(baseline["findings"]) == len(report["findings"]) == 1
    assert state["format"] == 1


def test_findings_that_the_base_has_too_are_told_from_new_ones(tmp_path):
    write(tmp_path / "old.json", deployment("a", image=""), deployment("b"))
    write(tmp_path / "same.json", deployment("a", image="", container={"args": ["-v"]}), deployment("b"))
    write(
        tmp_path / "worse.json",
        deployment("a", image="", container={"args": ["-v"]}),
        deployment("b", image=""),
    )

    def check(file, *flags):
        return rehearse("-f", file, "--base", "old.json", *flags, "-o", "json", cwd=tmp_path)

    novelty = {one["object"]["name"]: one["isNew"] for one in check("worse.json").report["findings"]}
    assert novelty == {"a": False, "b": True}
    assert [check("same.json").status, check("same.json", "--only-new").status] == [1, 0]
    assert check("worse.json", "--only-new").status == 1
