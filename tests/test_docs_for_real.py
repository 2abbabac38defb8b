"""The shell examples of the guides run, in a scratch repository and against a real control plane."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support.applications import application, flux_kustomization
from tests.support.custom_differential import definition
from tests.support.manifests import config_map
from tests.support.programs import helm_program
from tests.support.repository import ROOT, Repository, examples, isolate_git
from tests.support.tiller import tiller_record

pytestmark = pytest.mark.real

# The other pages' examples install the project, or have tests of their own.
GUIDES = ("appliers", "cluster", "configuration", "custom-resources", "fix", "helm", "init", "remedies")
PAGES = ("README.md", *(f"docs/{guide}.md" for guide in GUIDES))
# A span with one word after `rehearse`, such as `fix` or `pull`, names a command and is not an example.
BLOCK_OR_SPAN = re.compile(r"(?ms)^```sh\n(.*?)^```|`(kubectl rehearse (?:init|[^\s`]+ [^`]+))`")
FOR_DEVELOPERS = ("make ", "REHEARSE_EXAMPLES=")
CRD = definition("example.com", {"type": "object"})
THING = {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "one"}}
SETTINGS = config_map(namespace="shop")
FILES = {
    **dict.fromkeys(("app.yaml", "deploy/app.yaml", "manifests/app.yaml", "apps/shop/app.yaml"), SETTINGS),
    **dict.fromkeys(("step-1/app.yaml", "step-2/app.yaml", "shop/overlays/prod/app.yaml"), SETTINGS),
    "shop/overlays/prod/kustomization.yaml": "resources: [app.yaml]\n",
    "apps/shop.yaml": application("shop", path="shop/overlays/prod"),
    "clusters/prod/shop.yaml": flux_kustomization("shop", "apps/shop"),
    "charts/shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}\n",
    "charts/shop/templates/app.yaml": config_map("from-the-chart"),
    "crds/things.yaml": CRD,
    "prod.yaml": "colour: red\n",
    "overlays/prod/kustomization.yaml": "resources: [../../shop/overlays/prod]\n",
    "charts/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}\n",
    "charts/web/templates/app.yaml": config_map("web"),
}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, plane, tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    repository = Repository(tmp_path / "repository")
    shutil.copytree(ROOT / "deploy", repository.path / "deploy")
    repository.commit(FILES)
    repository.run("git", "update-ref", "refs/remotes/origin/main", "HEAD")
    repository.commit({"operator/crd.yaml": CRD, "operator/thing.yaml": THING})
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

    found = (block or span for block, span in BLOCK_OR_SPAN.findall((ROOT / page).read_text()))
    script = "\n".join(command for command in found if not command.startswith(FOR_DEVELOPERS))
    done = repository.run("bash", "-exo", "pipefail", "-c", script)

    assert "+ kubectl rehearse" in done.stdout
    assert done.returncode == 0, done.stdout


def test_the_conformance_examples_run(tmp_path):
    (block,) = examples("accuracy.md", "sh")
    for words in map(partial(shlex.split, comments=True), block.replace("/tmp", str(tmp_path)).splitlines()):
        if words[0] == "python":
            command = [sys.executable, *words[1:], "--updates=20", "--kinds=Service"]
            assert run_module(command, tmp_path).count("agree (100.00%), 0 false errors") == 2


def test_a_scenario_is_recorded_as_the_fixtures_readme_says(tmp_path):
    scenario = tmp_path / "fixtures/FAMILY/NAME"
    shutil.copytree(ROOT / "fixtures/incidents/2-selector", scenario)
    (scenario / "cluster.json").unlink()
    (command,) = examples("../fixtures/README.md", "sh")
    run_module([sys.executable, *command.split()[1:]], tmp_path)
    assert "Deployment" in [
        item["kind"] for item in json.loads((scenario / "cluster.json").read_text())["items"]
    ]


def run_module(command, folder):
    return subprocess.check_output(
        command, cwd=folder, env={**os.environ, "PYTHONPATH": str(ROOT)}, text=True
    )
