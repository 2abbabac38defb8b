"""The guide, followed in an empty folder. Each step's output must hold what the guide says of it."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.programs import helm_program, kubernetes_program
from tests.support.repository import examples, isolate_git


def test_the_guide_can_be_followed(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    programs = (Path(sys.executable), helm_program(3), kubernetes_program("kubectl"))
    monkeypatch.setenv("PATH", os.pathsep.join([*(str(one.parent) for one in programs), os.environ["PATH"]]))
    _, restart, refusal, removal = (
        subprocess.check_output(["bash", "-ec", step], cwd=tmp_path, text=True)
        for step in examples("guides/argo-cd.md", "sh")
    )
    assert all(words in restart for words in ("prod/web-prod", "restart", "1.28"))
    assert "staging/" not in restart
    assert "error[immutable-selector]" in refusal and refusal.endswith("exit status 1\n")
    assert "staging/web-staging" in removal and "delete" in removal
    assert "not-rehearsed" not in restart + refusal + removal
