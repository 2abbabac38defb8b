import os
import sys
from pathlib import Path

import pytest

from tests.support.live import use
from tests.support.programs import helm_program
from tests.support.repository import Repository, examples, isolate_git

pytestmark = pytest.mark.real

SAID_BY_EACH_STEP = [
    [],
    ["restart", "nginx:1.28.0"],
    ["error[immutable-selector]", "web/templates/_helpers.tpl:", "tier: frontend", "exit status 1"],
    [],
    ["error[invalid-value]", "prod.yaml:2", "web/templates/service.yaml:", "exit status 1"],
    ["restart", "1.29.0"],
    ["restart"],
]


def test_the_guide_can_be_followed_in_an_empty_folder(plane, tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    use(plane, monkeypatch)
    folders = (Path(sys.executable).parent, helm_program(4).parent, os.environ["PATH"])
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    repository = Repository(tmp_path / "new")
    for commands, expected in zip(examples("guides/helm.md", "sh"), SAID_BY_EACH_STEP, strict=True):
        done = repository.run("bash", "-ec", commands)
        assert (done.returncode, [text for text in expected if text not in done.stdout]) == (0, []), (
            done.stdout
        )
