"""The Flux guide, followed in an empty folder, and the repository with which the demo ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.demo import CHART_BUMP_ARGUMENTS, chart_bump_repository
from tests.support.cli import rehearse
from tests.support.fleets import Outcome
from tests.support.programs import helm_program, kubernetes_program
from tests.support.repository import examples, isolate_git


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    isolate_git(monkeypatch)
    found = (Path(sys.executable), helm_program(4), kubernetes_program("kubectl"))
    monkeypatch.setenv("PATH", os.pathsep.join([*(str(one.parent) for one in found), os.environ["PATH"]]))


def test_the_guide_can_be_followed(tmp_path):
    script = "echo '<step>'\n".join(examples("guides/flux.md", "sh"))
    said = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
    *_, restart, refusal, removal = said.split("<step>\n")
    assert all(words in restart for words in ("default/web", "restart", "1.28"))
    assert all(
        words in refusal for words in ("error[immutable-selector]", "apps/web.yaml:7", "exit status 1")
    )
    assert "Service default/web" in removal and "delete" in removal
    assert "not-rehearsed" not in said


def test_the_chart_bump_of_the_demo_is_caught(tmp_path):
    repository = chart_bump_repository(tmp_path, helm_program(4))
    outcome = Outcome(rehearse(*CHART_BUMP_ARGUMENTS, "-o", "json", cwd=repository).report)
    assert outcome.alerts == ["immutable-selector Deployment/web"]
