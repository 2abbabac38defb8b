import pytest

from tests.support.fleets import Fleet
from tests.support.programs import helm_program, kubernetes_program
from tests.support.repository import isolate_git


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    monkeypatch.setenv("HELM_BIN", str(helm_program(4)))
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    return Fleet(tmp_path)
