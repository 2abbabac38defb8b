import pytest

from tests.support.programs import helm_program


@pytest.fixture(autouse=True)
def real_helm(monkeypatch):
    monkeypatch.setenv("HELM_BIN", str(helm_program(3)))
