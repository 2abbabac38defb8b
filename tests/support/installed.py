"""What any installed copy must be able to do, away from the checkout."""

import json
import shutil
import subprocess

from tests.support.scenarios import FIXTURES, load_scenario
from tests.support.trees import write_tree

# Between them they need the schemas, the tables, the merges and CEL.
_SCENARIOS = ("incidents/2-selector", "custom/rules-and-ratcheting")
_CONFIG = "format: 1\ntargets: {agent: {files: [after.yaml], base: before.yaml, kube-version: '1.25'}}\n"


def assert_does_its_job(command, folder, environment=None, *, has_cel=True):
    def run(*arguments, cwd):
        done = subprocess.run(
            [*command, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (1, "")
        return done.stdout

    for name in _SCENARIOS if has_cel else _SCENARIOS[:1]:
        scenario = load_scenario(shutil.copytree(FIXTURES / name, folder / name))
        report = json.loads(
            run(*scenario.arguments(scenario.recorded_state), "-o", "json", cwd=scenario.folder)
        )
        errors = {finding["rule"] for finding in report["findings"] if finding["severity"] == "error"}
        assert errors == {expected["rule"] for expected in scenario.expect}
    write_tree({".rehearse.yaml": _CONFIG}, folder / _SCENARIOS[0])
    formats = ("sarif", "junit", "markdown", "gitlab", "github")
    text = run(*(f"--output={form}=report.{form}" for form in formats), cwd=folder / _SCENARIOS[0])
    assert "error[immutable-selector]" in text
