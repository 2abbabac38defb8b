import pytest

from tests.support.programs import helm_program


@pytest.fixture(params=[3, 4], ids="helm{}".format)
def each_helm(request, monkeypatch):
    monkeypatch.setenv("HELM_BIN", str(helm_program(request.param)))


@pytest.fixture
def helm(monkeypatch):
    monkeypatch.setenv("HELM_BIN", str(helm_program(4)))
