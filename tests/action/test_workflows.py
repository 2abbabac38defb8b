"""action.yml, our own workflow and the documented ones, under actionlint and zizmor."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.action_runner import ACTION
from tests.support.programs import conda_program
from tests.support.repository import ROOT, Repository, examples, isolate_git


@pytest.fixture
def workflows_using(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    Repository(tmp_path)
    shutil.copy(ROOT / "action.yml", tmp_path)
    folder = shutil.copytree(ROOT / ".github/workflows", tmp_path / ".github/workflows")

    def write(action):
        for number, example in enumerate(examples("github-action.md")):
            text, count = re.subn(r"(?<=uses: )OWNER/kubectl-rehearse@\S+", action, example)
            assert count == 1
            (folder / f"example-{number}.yml").write_text(text)
        return folder

    return write


def passes(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.real
def test_actionlint_and_shellcheck_find_nothing(workflows_using, tmp_path):
    # By its path, so that the examples' inputs and outputs are checked against action.yml.
    workflows = workflows_using("./")
    actionlint = conda_program("actionlint", "actionlint", "actionlint", "shellcheck")
    shellcheck = actionlint.with_name("shellcheck")
    # actionlint reads no composite steps, so they are also given to it as a workflow.
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: spec["value"] for name, spec in ACTION["outputs"].items()},
        "steps": ACTION["runs"]["steps"],
    }
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    YAML().dump(
        {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}, workflows / "steps.yml"
    )
    passes(actionlint, f"-shellcheck={shellcheck}", cwd=tmp_path)
    passes(shellcheck, "action/install.sh", "packaging/launcher.sh", cwd=ROOT)


def test_zizmor_finds_nothing(workflows_using, tmp_path):
    workflows_using(f"OWNER/kubectl-rehearse@{'a' * 40}")
    passes(Path(sys.executable).with_name("zizmor"), "--offline", "--strict-collection", ".", cwd=tmp_path)


def test_no_expression_is_written_into_a_script():
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


def test_the_guide_lists_every_input_and_output():
    listed = re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/github-action.md").read_text())
    assert listed == [*ACTION["inputs"], *ACTION["outputs"]]
