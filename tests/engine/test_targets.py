import json

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write
from tests.support.scenarios import FIXTURES

WEBHOOK = (FIXTURES / "webhooks/only-pod-is-recreated/before.yaml").read_text()
CRD, ROUTE, *_ = (FIXTURES / "incidents/3-order/after.yaml").read_text().split("---\n")


@pytest.fixture
def repository(tmp_path):
    def configure(**targets):
        defaults = {
            "snapshot": str(FIXTURES / "empty-cluster.json"),
            "assume-complete": True,
            "kube-version": "1.34",
        }
        write(tmp_path / ".rehearse.yaml", {"format": 1, "defaults": defaults, "targets": targets})
        return lambda *arguments: rehearse(*arguments, "-o", "json", cwd=tmp_path)

    (tmp_path / "operator.yaml").write_text(f"{CRD}---\n{WEBHOOK}")
    (tmp_path / "app.yaml").write_text(f"{ROUTE}---\n{json.dumps(config_map())}")
    return configure


def test_a_target_stands_on_those_that_it_comes_after(repository):
    run = repository(app={"files": ["app.yaml"], "after": ["addons"]}, addons={"files": ["operator.yaml"]})
    report = run("--target", "app").report
    assert report["findings"] == []
    assert [(step["target"], step["action"]) for step in report["plan"]] == [("app", "create")] * 2


def test_targets_are_otherwise_apart(repository):
    run = repository(
        addons={"files": ["operator.yaml"]}, app={"files": ["app.yaml"]}, twin={"files": ["operator.yaml"]}
    )
    assert [(f["target"], f["rule"]) for f in run().report["findings"]] == [("app", "unknown-kind")]


def test_crds_supplies_kinds_without_applying_them(repository):
    report = repository(app={"files": ["app.yaml"], "crds": ["operator.yaml"]})().report
    assert (report["findings"], len(report["plan"])) == ([], 2)


def test_one_failing_target_hides_only_those_after_it(repository):
    run = repository(
        a={"files": ["gone"]}, b={"files": ["app.yaml"], "after": ["a"]}, c={"files": ["app.yaml"]}
    )
    result = run()
    assert result.status == 2
    assert "target a: " in result.err
    assert "target b: it comes after a" in result.err
    assert [finding["target"] for finding in json.loads(result.out)["findings"]] == ["c"]


def test_targets_are_listed_as_json(repository):
    assert repository(b={"files": ["x"], "after": ["a"]}, a={"files": ["x"]})("targets").report == ["a", "b"]


def test_a_saved_state_carries_a_migration_to_its_next_step(repository, tmp_path):
    run = repository(addons={"files": ["operator.yaml"]})
    assert run("--save-state", "step-1.json").status == 0
    report = run("-f", "app.yaml", "--snapshot", "step-1.json").report
    assert (report["findings"], [step["action"] for step in report["plan"]]) == ([], ["create"] * 2)


def test_the_default_base_yields_to_a_configured_state(tmp_path):
    write(tmp_path / "old.json", deployment(selector={"app": "old"}))
    write(tmp_path / "new.json", deployment())
    targets = {"own": {"files": ["new.json"], "offline": True}, "none": {"files": ["new.json"]}}
    write(tmp_path / ".rehearse.yaml", {"format": 1, "targets": targets})
    report = rehearse("--default-base", "old.json", "-o", "json", cwd=tmp_path).report
    assert [(step["target"], step["action"]) for step in report["plan"]] == [
        ("own", "unknown"),
        ("none", "reject"),
    ]


def test_a_state_saved_from_a_base_holds_what_the_server_would_store(tmp_path):
    write(tmp_path / "app.json", deployment())
    rehearse("-f", "app.json", "--base", "app.json", "--save-state", "state.json", cwd=tmp_path)
    assert '"imagePullPolicy": "IfNotPresent"' in (tmp_path / "state.json").read_text()
