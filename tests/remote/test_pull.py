import pytest

from tests.support.charts import run_helm
from tests.support.cli import rehearse
from tests.support.fleets import CHARTS, Fleet, Outcome, as_text, bootstrap, chart, helm_release
from tests.support.repository import isolate_git

pytestmark = pytest.mark.real


def test_after_a_pull_a_check_needs_no_network(server, tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    fleet = Fleet(tmp_path)
    fleet.publish(chart("1.0.0"), chart("2.0.0", "tier: edge\ntag: v1\n"))
    run_helm("repo", "index", fleet.archives.rename(server.folder / "charts"))
    root = {name: text.replace(CHARTS, f"{server.url}/charts") for name, text in as_text(bootstrap()).items()}
    fleet.commit(root | {"clusters/prod/web.yaml": helm_release("web")})
    fleet.write({"clusters/prod/web.yaml": helm_release("web", "2.0.0")})

    def alerts():
        server.requests.clear()
        outcome = Outcome(rehearse("--base", "HEAD", "-o", "json", cwd=fleet.path).report)
        assert server.requests == []
        return outcome.alerts

    assert alerts() == ["not-rehearsed"]
    pulled = rehearse("pull", "--base", "HEAD", cwd=fleet.path)
    assert (pulled.status, "warning" in pulled.err) == (0, False), pulled.err
    assert alerts() == ["immutable-selector Deployment/web"]
