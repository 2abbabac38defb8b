"""Runs the steps of action.yml as GitHub's runner does: its environment, its files and its log commands."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.repository import ROOT

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
TOKEN = "token-of-the-job"
REPOSITORY = "acme/fleet"


@dataclass
class Run:
    failed: bool = False
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    used: dict = field(default_factory=dict)
    """The inputs of each other action that would have run."""

    @property
    def commands(self):
        """The runner also takes `##[` anywhere in a line."""
        return re.findall(r"(?m)^\s*::([\w-]+)", self.log) + re.findall(r"##\[([\w-]+)", self.log)

    @property
    def report(self):
        assert self.outputs["json-file"], self.log
        return json.loads(Path(self.outputs["json-file"]).read_text())


def pull_request(base, head, head_repository=REPOSITORY):
    """The event, as far as the Action reads it."""
    return {
        "pull_request": {
            "number": 1,
            "base": {"sha": base, "repo": {"full_name": REPOSITORY}},
            "head": {"sha": head, "repo": {"full_name": head_repository}},
        }
    }


def run_action(workspace, event, inputs=None, *, installed_from=None, **variables):
    """Unless `installed_from` names a copy of the project, this interpreter stands for the installed one."""
    temp = workspace.parent / "runner-temp"
    temp.mkdir(exist_ok=True)
    (temp / "event.json").write_text(json.dumps(event))
    environment = {
        **os.environ,
        "GITHUB_ACTION_PATH": str(installed_from or ROOT),
        "GITHUB_EVENT_PATH": str(temp / "event.json"),
        "GITHUB_REF": "refs/pull/1/merge",
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_WORKSPACE": str(workspace),
        "RUNNER_TEMP": str(temp),
        **variables,
    }
    given = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
    assert given.keys() >= (inputs or {}).keys()
    context = {f"inputs.{name}": value for name, value in (given | (inputs or {})).items()}
    context |= {"github.token": TOKEN, "steps.python.outputs.python-path": sys.executable}
    run = Run()
    for step in ACTION["runs"]["steps"]:
        if not _is_due(step, run, context):
            continue
        if "uses" in step:
            action, given = step["uses"].partition("@")[0], _filled(step["with"], context)
            run.used[action] = given
            outputs = _STAND_INS[action](given, temp / "actions-cache") if action in _STAND_INS else {}
        elif step["id"] == "install" and not installed_from:
            outputs = {"python": sys.executable}
        else:
            outputs = _run_step(step, workspace, environment | _filled(step["env"], context), run)
        context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
    run.outputs = _filled({name: spec["value"] for name, spec in ACTION["outputs"].items()}, context)
    return run


def _restore(given, saved):
    """As actions/cache/restore: the newest entry whose key has the prefix."""
    entry = max(saved.glob(f"{given['restore-keys']}*"), key=os.path.getctime, default=None)
    if entry:
        shutil.copytree(entry, given["path"], dirs_exist_ok=True)
    return {"cache-matched-key": entry.name if entry else ""}


def _save(given, saved):
    shutil.copytree(given["path"], saved / given["key"])
    return {}


_STAND_INS = {"actions/cache/restore": _restore, "actions/cache/save": _save}


def _is_due(step, run, context):
    if "if" not in step:
        return not run.failed
    always, name, value = re.fullmatch(r"\$\{\{ (!cancelled\(\) && )?(\S+) == '(.*)' }}", step["if"]).groups()
    return (always or not run.failed) and context.get(name, "").lower() == value


def _filled(mapping, context):
    return {
        name: re.sub(r"\$\{\{ (\S+) }}", lambda found: context.get(found[1], ""), str(value))
        for name, value in mapping.items()
    }


def _run_step(step, workspace, environment, run):
    folder = Path(tempfile.mkdtemp(dir=environment["RUNNER_TEMP"]))
    files = {name: folder / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    for path in files.values():
        path.touch()
    (folder / "step.sh").write_text(step["run"])
    done = subprocess.run(
        [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", folder / "step.sh"],
        cwd=workspace,
        env=environment | files,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    run.failed |= done.returncode != 0
    run.log += done.stdout
    run.summary += files["GITHUB_STEP_SUMMARY"].read_text()
    entries = re.findall(
        r"(?ms)^([\w-]+)(?:=([^\n]*)|<<(\w+)\n(.*?)\n\3)$", files["GITHUB_OUTPUT"].read_text()
    )
    return {name: line or lines for name, line, _, lines in entries}
