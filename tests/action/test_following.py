"""CI in an Argo CD repository that has no config, where a pull request bumps a remote chart."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.remote.conftest import certificates, server, user  # noqa: F401
from tests.support.action_runner import pull_request, run_action
from tests.support.applications import application
from tests.support.charts import described, run_helm, write
from tests.support.manifests import deployment
from tests.support.repository import Repository, examples, isolate_git

SAVE = "actions/cache/save"


class Bump:
    def __init__(self, folder, charts):
        for version in ("1.0.0", "2.0.0"):
            workload = json.dumps(deployment(selector={"version": version}), indent=1)
            files = {"Chart.yaml": described("web", version), "templates/web.yaml": workload}
            run_helm("package", write(folder / version, files), "-d", charts.folder)
        run_helm("repo", "index", charts.folder)
        self.repository = Repository(folder / "workspace")
        self.base, head = (
            self.repository.commit(
                {"argo/web.yaml": application("web", charts.url, chart="web", targetRevision=one)}
            )
            for one in ("1.0.0", "2.0.0")
        )
        self.event = pull_request(self.base, head)

    def run(self, cache_home, **inputs):
        return run_action(self.repository.path, self.event, inputs, XDG_CACHE_HOME=str(cache_home))


@pytest.fixture
def bump(tmp_path, server, monkeypatch):  # noqa: F811
    isolate_git(monkeypatch)
    return Bump(tmp_path, server)


def rules(run):
    return [finding["rule"] for finding in run.report["findings"] if finding["severity"] != "note"]


def test_charts_are_pulled_only_when_asked_and_come_from_the_cache_next_time(bump, server, tmp_path):  # noqa: F811
    home = tmp_path / "cache"
    assert (rules(bump.run(home)), server.requests) == (["not-rehearsed"], [])

    first = bump.run(home, pull="true", cache="true")
    assert (rules(first), first.failed, SAVE in first.used) == (["immutable-selector"], True, True)
    assert "::error file=argo/web.yaml" in first.log

    shutil.rmtree(home)
    server.requests.clear()
    second = bump.run(home, pull="true", cache="true")
    assert (rules(second), server.requests, SAVE in second.used) == (["immutable-selector"], [], False)


def run_script(lines, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, **variables}
    return subprocess.run(["bash", "-ec", "\n".join(lines)], cwd=folder, env=environment).returncode


def test_the_matrix_recipe_lists_names_that_the_action_takes(bump, tmp_path):
    workflow = YAML(typ="safe").load(examples("github-action.md")[-1])
    script = workflow["jobs"]["list"]["steps"][-1]["run"]
    assert run_script([script], bump.repository.path, GITHUB_OUTPUT=str(tmp_path / "output")) == 0
    (target,) = json.loads((tmp_path / "output").read_text().removeprefix("targets="))
    assert rules(bump.run(tmp_path / "cache", targets=target, pull="true")) == ["immutable-selector"]


def test_the_gitlab_recipe_writes_its_artifacts_and_fills_its_cache(bump):
    (job,) = YAML(typ="safe").load(*examples("gitlab-ci.md")).values()
    folder = bump.repository.path
    cache_home = job["variables"]["XDG_CACHE_HOME"].replace("$CI_PROJECT_DIR", str(folder))
    assert (
        run_script(job["script"], folder, XDG_CACHE_HOME=cache_home, CI_MERGE_REQUEST_DIFF_BASE_SHA=bump.base)
        == 1
    )
    (issue,) = json.loads((folder / job["artifacts"]["reports"]["codequality"]).read_text())
    assert (issue["check_name"], issue["location"]["path"]) == ("immutable-selector", "argo/web.yaml")
    assert all((folder / path).exists() for path in (*job["artifacts"]["paths"], *job["cache"]["paths"]))
