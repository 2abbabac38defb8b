"""The kubectl guide, followed in an empty folder, and the examples of pasted deploy commands."""

import os
import sys
from pathlib import Path

import pytest

from tests.support import live
from tests.support.cli import rehearse
from tests.support.manifests import config_map
from tests.support.programs import helm_program
from tests.support.repository import Repository, examples, isolate_git

pytestmark = pytest.mark.real

REFUSED = ("immutable-selector", "deploy/web.yaml", "exit status 1")
# What the guide's text promises of each block of commands.
PROMISES = [
    ("deployment.apps/web created",),
    ("restart", "nginx:1.28"),
    (*REFUSED, "kubectl delete"),
    ("immutable-selector",),
    REFUSED,
    REFUSED,
    ("Wrote .rehearse.yaml", *REFUSED),
]


@pytest.fixture
def repository(plane, tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    live.use(plane, monkeypatch)
    folders = (Path(sys.executable).parent, helm_program(4).parent, plane.env["PATH"])
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    return Repository(tmp_path)


def test_the_kubectl_guide(repository):
    for block, promises in zip(examples("guides/kubectl.md", "sh"), PROMISES, strict=True):
        done = repository.run("bash", "-ec", block)
        assert done.returncode == 0, done.stdout
        assert [promise for promise in promises if promise not in done.stdout] == [], done.stdout


def test_the_pasted_lines(repository, plane):
    plane.request("POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
    repository.commit(
        {
            "deploy/app.yaml": config_map(),
            "overlays/prod/app.yaml": config_map(),
            "overlays/prod/kustomization.yaml": "resources: [app.yaml]\n",
            "charts/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}\n",
            "charts/web/templates/app.yaml": config_map(),
            "prod.yaml": "colour: red\n",
        }
    )
    repository.git("update-ref", "refs/remotes/origin/main", "HEAD")
    lines = "".join(examples("deploy-line.md", "sh")).replace("--context prod", "--context test").splitlines()
    assert len(lines) > 5
    for line in lines:
        report = rehearse(*line.split()[2:], "-o", "json", cwd=repository.path).report
        assert ([step["object"]["name"] for step in report["plan"]], report["findings"]) == (["settings"], [])
