"""The shell examples of the guides run, in a scratch repository and against a real control plane."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.applications import application, flux_kustomization
from tests.support.manifests import config_map
from tests.support.programs import helm_program
from tests.support.repository import ROOT, Repository, isolate_git
from tests.support.tiller import tiller_record

pytestmark = pytest.mark.real

# The other pages' examples install or measure the project, or have tests of their own.
GUIDES = ("appliers", "cluster", "fix", "helm", "init", "remedies")
SETTINGS = config_map(namespace="shop")
FILES = {
    **dict.fromkeys(("app.yaml", "deploy/app.yaml", "manifests/app.yaml", "apps/shop/app.yaml"), SETTINGS),
    **dict.fromkeys(("step-1/app.yaml", "step-2/app.yaml", "shop/overlays/prod/app.yaml"), SETTINGS),
    "shop/overlays/prod/kustomization.yaml": "resources: [app.yaml]\n",
    "apps/shop.yaml": application("shop", path="shop/overlays/prod"),
    "clusters/prod/shop.yaml": flux_kustomization("shop", "apps/shop"),
    "charts/shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}\n",
    "charts/shop/templates/app.yaml": config_map("from-the-chart"),
    "prod.yaml": "colour: red\n",
}


@pytest.mark.parametrize("guide", GUIDES)
def test_the_examples_run(guide, plane, tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    repository = Repository(tmp_path / "repository")
    shutil.copytree(ROOT / "deploy", repository.path / "deploy")
    repository.commit(FILES)
    for name in ("shop", "db"):
        plane.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    plane.request("POST", "/api/v1/namespaces/kube-system/configmaps", tiller_record(1, "DEPLOYED", ""))
    kubeconfig = json.loads(plane.kubeconfig.read_text())
    kubeconfig["contexts"].append({**kubeconfig["contexts"][0], "name": "prod"})
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
    folders = (Path(sys.executable).parent, helm_program(4).parent, plane.env["PATH"])
    environment = {
        "KUBECONFIG": tmp_path / "kubeconfig",
        "HOME": tmp_path,
        "PATH": os.pathsep.join(map(str, folders)),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))

    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / f"docs/{guide}.md").read_text()))
    done = repository.run("bash", "-exo", "pipefail", "-c", script)

    assert "+ kubectl rehearse" in done.stdout
    assert done.returncode == 0, done.stdout
