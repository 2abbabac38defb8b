"""The commands that the Helm rules print let the refused upgrade through."""

import shlex

import pytest

from tests.support.cli import rehearse
from tests.support.programs import helm_program
from tests.support.real_apply import apply, set_up
from tests.support.scenarios import FIXTURES, load_scenario


@pytest.mark.real
@pytest.mark.parametrize("name", ["objects-of-others", "killed-upgrade", "leftover-hook"])
def test_the_printed_commands_let_helm_through(plane_without_webhooks, name):
    plane, scenario = plane_without_webhooks, load_scenario(FIXTURES / "helm" / name)
    report = rehearse("-o", "json", *scenario.arguments(scenario.recorded_state), cwd=scenario.folder).report
    set_up(plane, scenario)
    for command in (command for finding in report["findings"] for command in finding["commands"]):
        program, *arguments = shlex.split(command)
        plane.run(helm_program(4) if program == "helm" else program, *arguments, check=True)
    done = apply(plane, scenario)
    assert done.returncode == 0, done.stderr
