import json
from pathlib import Path

import pytest

from tests.support.action_runner import run_action
from tests.support.manifests import config_map, deployment
from tests.support.programs import kubernetes_program
from tests.support.repository import copy_of_the_project

UPLOAD = "github/codeql-action/upload-sarif"


def test_it_installs_itself_and_reports_on_a_shallow_pull_request(hosted, tmp_path, quick_pip):
    clone = hosted.check_out()
    clone.write({f"{name}.py": "open('ran', 'w')" for name in ("venv", "pip", "json", "kube_rehearse")})
    project = copy_of_the_project(tmp_path / "project")
    run = run_action(clone.path, hosted.pull_request, installed_from=project)
    assert run.failed
    assert "::error file=prod/web.yaml,line=" in run.log, run.log
    assert "immutable-selector" in run.summary
    assert Path(run.outputs["markdown-file"]).read_text() == run.summary
    counts = [run.outputs[name] for name in ("exit-status", "errors", "warnings", "restarts")]
    assert counts == ["1", "1", "0", "1"]
    assert UPLOAD not in run.used
    assert not (clone.path / "ran").exists()

    (project / "pyproject.toml").unlink()  # so that a second install would fail
    again = run_action(clone.path, hosted.pull_request, {"targets": "staging\n"}, installed_from=project)
    assert (again.failed, [target["name"] for target in again.report["targets"]]) == (False, ["staging"])


def test_sarif_is_uploaded_when_asked_even_though_the_step_failed(hosted):
    clone = hosted.check_out()
    inputs = {"upload-sarif": "true", "working-directory": "prod", "args": "-f . \\\n  --fail-on 'warning'"}
    run = run_action(clone.path, hosted.pull_request, inputs)
    upload = run.used[UPLOAD]
    (result,) = json.loads(Path(upload["sarif_file"]).read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "prod/web.yaml"
    assert (run.failed, upload["checkout_path"]) == (True, str(clone.path))
    assert clone.git("status", "--porcelain") == ""


def test_an_incomplete_run_is_reported_and_not_uploaded(hosted):
    clone = hosted.check_out()
    clone.write({"staging/web.yaml": None})
    run = run_action(clone.path, hosted.pull_request, {"upload-sarif": "true"})
    assert (run.outputs["exit-status"], run.outputs["errors"], UPLOAD in run.used) == ("2", "1", False)


def test_a_snapshot_needs_no_base(hosted):
    clone = hosted.check_out()
    clone.git("remote", "remove", "origin")
    clone.write({"dump.json": deployment(namespace="default")})
    run = run_action(clone.path, hosted.pull_request, {"args": "-f prod --snapshot dump.json"})
    assert (run.report["targets"][0]["state"], run.outputs["errors"]) == ("snapshot", "1")
    without = run_action(clone.path, hosted.pull_request, {"args": "-f prod"})
    assert (without.outputs["exit-status"], without.commands) == ("2", ["warning", "error"])


@pytest.mark.real
def test_a_cluster_is_read_only_when_it_is_named(hosted, plane):
    clone = hosted.check_out()
    variables = {"KUBECONFIG": str(plane.kubeconfig), "KUBECTL_PATH": str(kubernetes_program("kubectl"))}
    states = [
        run_action(clone.path, hosted.pull_request, {"args": args}, **variables).report["targets"][0]["state"]
        for args in ("-f prod", f"-f prod --kubeconfig {plane.kubeconfig}")
    ]
    assert states == ["base", "live"]


HOSTILE = "$(touch ran)`touch ran`;touch ran\n::add-mask::x\r::add-mask::x ##[add-mask]x\nerrors=9"


@pytest.mark.parametrize(
    "inputs",
    [
        {"targets": HOSTILE},
        {"targets": "--rules=rule.py"},
        {"args": f"-f '{HOSTILE}'"},
        {"args": f"'--{HOSTILE}'"},
        {"args": f"-f prod {HOSTILE}"},
        {"args": "-f 'prod"},
        {"base": HOSTILE},
        {"base": "--upload-pack=./rule.py"},
        {"base": "main:refs/heads/ran"},
        {"working-directory": HOSTILE},
        {"upload-sarif": HOSTILE},
        {"pull": HOSTILE},
    ],
    ids=lambda inputs: next(iter(inputs)),
)
def test_a_hostile_input_is_only_a_wrong_value(hosted, inputs):
    clone = hosted.check_out()
    clone.write({"rule.py": "#!/usr/bin/env python3\nopen('ran', 'w')"})
    (clone.path / "rule.py").chmod(0o755)
    run = run_action(clone.path, hosted.pull_request, inputs)
    assert (run.failed, run.outputs["exit-status"]) == (True, "2"), run.log
    assert set(run.commands) - {"warning"} == {"error"}
    assert run.outputs["errors"] in ("", "0") and "Traceback" not in run.log
    assert not (clone.path / "ran").exists() and not clone.git("branch", "--list", "ran")


def test_a_hostile_manifest_gives_no_command_to_the_runner(hosted):
    clone = hosted.check_out()
    clone.write({"staging/x\n::add-mask::x.yaml": config_map(HOSTILE)})
    run = run_action(clone.path, hosted.pull_request, {"targets": "staging"})
    assert (run.outputs["exit-status"], set(run.commands)) == ("1", {"error"})
