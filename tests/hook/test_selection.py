"""Which targets a change bears on. Nothing is rendered."""

import os
import shutil

import pytest

from kube_rehearse.config.file import read_config
from kube_rehearse.engine.job import job_of
from kube_rehearse.hook.selection import Selection
from tests.support.trees import config_map, write_tree

CONFIG = """\
format: 1
targets:
  addons: {files: [addons], recursive: true}
  prod: {kustomize: overlays/prod, snapshot: snapshots/prod.json, after: [addons]}
  late: {files: [late.yaml], after: [prod], crds: [crds]}
  web: {chart: charts/web, values: [values/web.yaml]}
  apps: {files: [apps], applier: flux, application: clusters/apps.yaml}
  argo: {files: [argo.yaml], applier: argocd, application: clusters/prod}
  teams: {files: ["teams/*/k8s"]}
"""
FLEET = {
    ".rehearse.yaml": CONFIG,
    "addons/deep/a.yaml": config_map("a"),
    "overlays/prod/kustomization.yaml": (
        "resources: [../../base, ../../vendored/lib/k8s]\n"
        "configMapGenerator: [{name: x, files: [key=app.conf]}]\n"
    ),
    "overlays/prod/app.conf": "",
    "base/kustomization.yaml": "resources: [b.yaml]\npatches: [{path: patch.yaml}]\n",
    "base/b.yaml": config_map("b"),
    "base/patch.yaml": config_map("b"),
    "vendored/lib/k8s/kustomization.yaml": "resources: []\n",
    "late.yaml": config_map("late"),
    "charts/web/Chart.yaml": "dependencies: [{name: lib, repository: 'file://../lib'}]\n",
    "charts/lib/Chart.yaml": "dependencies: [{repository: 'file://../core'}, {repository: 'file://../web'}]\n",
    "apps/one/kustomization.yaml": "resources: [../../common]\n",
    "common/kustomization.yaml": "resources: []\n",
    "components/tls/kustomization.yaml": "kind: Component\n",
    "clusters/apps.yaml": (
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\n"
        "spec: {components: [../components/tls]}\n"
    ),
    "clusters/prod/kustomization.yaml": "resources: [../shared]\n",
    "clusters/shared/kustomization.yaml": "resources: []\n",
    "teams/red/k8s/r.yaml": config_map("r"),
    "linked/manifest.yaml": config_map("linked"),
    "linked/helper.tpl": "",
}


@pytest.fixture
def affected(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tree(FLEET)
    (tmp_path / "addons/link.yaml").symlink_to("../linked/manifest.yaml")
    (tmp_path / "charts/web/_helper.tpl").symlink_to("../../linked/helper.tpl")

    def select(changed, names=()):
        job = job_of(read_config(".rehearse.yaml"), {}, names)
        job = Selection().affected(job, {tmp_path / changed}, [".rehearse.yaml"])
        return {f"({t.name})" if t.name in job.unreported else t.name for t in job.targets}

    return select


PROD = {"(addons)", "prod", "late"}
ADDONS = {"addons", "prod", "late"}
ALL = {*ADDONS, "web", "apps", "argo", "teams"}


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("README.md", set()),
        ("addons/README.md", set()),
        ("addons-old/a.yaml", set()),
        ("overlays/dev/kustomization.yaml", set()),
        ("addons/deep/a.yaml", ADDONS),
        ("linked/manifest.yaml", ADDONS),
        ("base/b.yaml", PROD),
        ("base/kustomization.yaml", PROD),
        ("overlays/prod/app.conf", PROD),
        ("snapshots/prod.json", PROD),
        ("vendored/lib", PROD),  # a submodule
        ("crds/widgets.yaml", {"(addons)", "(prod)", "late"}),
        ("charts/web/files/motd.txt", {"web"}),
        ("charts/core/templates/_names.tpl", {"web"}),
        ("values/web.yaml", {"web"}),
        ("linked/helper.tpl", {"web"}),
        ("common/kustomization.yaml", {"apps"}),
        ("components/tls/kustomization.yaml", {"apps"}),
        ("clusters/apps.yaml", {"apps"}),
        ("clusters/shared/kustomization.yaml", {"argo"}),
        ("teams/gone/k8s/g.yaml", {"teams"}),
        (".rehearse.yaml", ALL),
        ("addons/link.yaml", ALL),
    ],
)
def test_a_change_selects_its_targets_and_those_after_them(affected, changed, expected):
    assert affected(changed) == expected


@pytest.mark.parametrize(
    "deleted", ["base/b.yaml", "base/patch.yaml", "base/kustomization.yaml", "overlays/prod/app.conf"]
)
def test_a_deleted_file_selects_what_referred_to_it(affected, tmp_path, deleted):
    (tmp_path / deleted).unlink()
    assert affected(deleted) == PROD


def test_a_deleted_target_is_selected(affected, tmp_path):
    shutil.rmtree(tmp_path / "overlays")
    assert affected("overlays/prod/app.conf") == PROD


def test_a_target_whose_reach_cannot_be_told_runs(affected):
    write_tree({"clusters/apps.yaml": "{"})
    assert affected("README.md") == {"apps"}


def test_only_the_targets_asked_for_are_reported(affected):
    assert affected("addons/deep/a.yaml", ["prod"]) == {"(addons)", "prod"}
    assert affected("late.yaml", ["prod"]) == set()


def test_a_chart_file_that_is_a_pipe_is_not_opened(affected):
    os.mkfifo("charts/web/requirements.yaml")
    assert affected("charts/lib/values.yaml") == {"web"}
