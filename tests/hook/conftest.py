import pytest

from tests.support.repository import Repository, isolate_git


@pytest.fixture
def repository(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    return Repository(tmp_path / "fleet")
