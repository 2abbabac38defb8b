"""Each source of the previous revision, and the real server's word on the rollback."""

import pytest

from tests.support import real_apply
from tests.support.cli import rehearse
from tests.support.scenarios import FIXTURES, load_scenario

ONE_WAY = FIXTURES / "rollback/one-way-changes"
IRREVERSIBLE = {"routes.edge.example.com", "data", "settings"}


def irreversible(*arguments, cwd):
    findings = rehearse("-o", "json", *arguments, cwd=cwd).report["findings"]
    return {finding["object"]["name"] for finding in findings if finding["rule"] == "irreversible-change"}


@pytest.mark.parametrize("applier", ["kubectl", "server-side", "helm3", "helm4", "argocd", "flux"])
def test_a_base_is_replayed_by_every_applier(applier):
    arguments = ("--applier", applier, "--base", "before.yaml", "-f", "after.yaml")
    assert irreversible(*arguments, cwd=ONE_WAY) == IRREVERSIBLE
    assert irreversible(*arguments, cwd=FIXTURES / "rollback/two-way-changes") == set()


@pytest.mark.parametrize("annotation", ["[1]", "{", '{"kind":"ConfigMap"}', '{"apiVersion":1,"metadata":2}'])
def test_a_last_applied_annotation_that_is_no_manifest_is_passed_over(tmp_path, annotation):
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: default\n"
    stamp = f"  annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{annotation}'}}\n"
    (tmp_path / "dump.yaml").write_text(head + stamp)
    (tmp_path / "new.yaml").write_text(head + "immutable: true\n")
    assert irreversible("--server-side", "--snapshot", "dump.yaml", "-f", "new.yaml", cwd=tmp_path) == set()


@pytest.mark.real
@pytest.mark.parametrize("applier", ["kubectl", "helm3"])
@pytest.mark.parametrize("name", ["one-way-changes", "two-way-changes"])
def test_the_real_rollback_is_refused_for_what_the_note_names(
    plane_without_webhooks, monkeypatch, name, applier
):
    plane, scenario = plane_without_webhooks, load_scenario(FIXTURES / "rollback" / name)
    for variable in ("KUBECONFIG", "PATH", "HOME"):
        monkeypatch.setenv(variable, plane.env[variable])
    scenario.applier = scenario.setup[0]["applier"] = applier
    real_apply.set_up(plane, scenario)
    named = irreversible(*scenario.arguments([]), cwd=scenario.folder)
    assert real_apply.apply(plane, scenario).returncode == 0

    if applier == "kubectl":
        back = real_apply.run_step(plane, scenario, scenario.setup[0])
    else:
        back = plane.run(real_apply.helm_program(3), "rollback", scenario.release)

    assert named == {each for each in IRREVERSIBLE if f'"{each}" is invalid' in back.stderr}, back.stderr
    assert (back.returncode != 0) == bool(named) == (name == "one-way-changes")
