"""The commands that findings print must do what they promise."""

import shlex

import pytest

from tests.support.cli import rehearse
from tests.support.real_apply import apply, set_up
from tests.support.scenarios import FIXTURES, load_scenario


@pytest.mark.real
def test_the_printed_patches_let_a_server_side_apply_through(plane_without_webhooks):
    plane, scenario = plane_without_webhooks, load_scenario(FIXTURES / "merging/leftover-fields-server-side")
    report = rehearse("-o", "json", *scenario.arguments(scenario.recorded_state), cwd=scenario.folder).report
    commands = [command for finding in report["findings"] for command in finding["commands"]]
    assert len(commands) == len(scenario.expect)
    set_up(plane, scenario)
    for command in commands:
        plane.kubectl(*shlex.split(command)[1:], check=True)
    done = apply(plane, scenario)
    assert done.returncode == 0, done.stderr
