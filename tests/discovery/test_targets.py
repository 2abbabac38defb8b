import os

import pytest

from tests.support.applications import documents, initialised, planned
from tests.support.gitops import widget_crd
from tests.support.programs import helm_program
from tests.support.trees import config_map

WEB = {"web/a.yaml": config_map("a")}


def test_only_leaf_kustomizations_are_targets(tmp_path):
    files = {
        "base/kustomization.yaml": "resources: [a.yaml]",
        "base/a.yaml": config_map("a"),
        "base/old/unused.yaml": config_map("unused"),
        "unused-component/kustomization.yaml": "kind: Component\nresources: [../base]",
        "edits/p.yaml": config_map("a"),
        "overlays/prod/kustomization.yaml": "resources: [../../base/]\npatches: [{path: ../../edits/p.yaml}]",
        "overlays/test/kustomization.yml": "bases: [../../base]",
    }
    assert initialised(tmp_path, files)[0] == {
        name: {"kustomize": name, "applier": "kubectl"} for name in ("overlays/prod", "overlays/test")
    }


@pytest.mark.parametrize(
    ("base", "reason"),
    [
        ("resources: ['https://git.example.com/a//b']", "remote base"),
        ("patches: [{path: 'https://git.example.com/p.yaml'}]", "remote file"),
        ("helmCharts: [{name: a}]", "runs Helm"),
        ("generators: [secrets.yaml]", "runs a plugin"),
        ("resources: []", "holds no objects"),
        ("resources: [.]", "holds no objects"),
    ],
)
def test_a_kustomization_that_cannot_run_is_a_comment(tmp_path, base, reason):
    files = {
        "top/kustomization.yaml": "resources: [../base]",
        "base/kustomization.yaml": base,
        "base/secrets.yaml": "apiVersion: viaduct.ai/v1\nkind: ksops",
    }
    targets, said = initialised(tmp_path, files | WEB)
    assert list(targets) == ["web"]
    assert reason in said
    assert "  #   kustomize: top\n" in (tmp_path / ".rehearse.yaml").read_text()


def test_a_folder_keeps_broken_manifests_and_drops_other_files(tmp_path):
    files = {
        "web/broken.yaml": config_map("b") + "data: [",
        "web/template.yaml": config_map("c") + "{{ if .x }}\n",
        "web/values.yaml": "replicas: 2",
        "ci/istio.yaml": "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nspec: {}",
        "ci/kind.yaml": "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster",
    }
    targets, _ = initialised(tmp_path, files | WEB)
    assert targets == {"web": {"files": ["web/a.yaml", "web/broken.yaml"], "applier": "kubectl"}}


def test_a_crd_too_large_for_kubectl_is_taken_to_be_applied_server_side(tmp_path):
    crd = widget_crd()
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] = "word " * 60_000
    targets, _ = initialised(
        tmp_path, {"big/crd.yaml": documents(crd), "small/crd.yaml": documents(widget_crd())}
    )
    assert [keys["applier"] for keys in targets.values()] == ["server-side", "kubectl"]


@pytest.mark.real
def test_charts_that_render_are_targets(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_BIN", str(helm_program(4)))
    chart = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
    files = {
        "My_Web/Chart.yaml": chart + "dependencies: [{name: c, version: 1.0.0}]",
        "My_Web/templates/a.yaml": config_map("{{ .Release.Name }}"),
        "My_Web/charts/c/Chart.yaml": chart,
        "library/Chart.yaml": chart + "type: library",
        "umbrella/Chart.yaml": chart
        + "dependencies: [{name: redis, version: 1.0.0, repository: 'https://charts.example.com'}]",
        "tested/Chart.yaml": chart,
        "tested/templates/a.yaml": config_map('{{ required "give a name" .Values.name }}'),
        "tested/ci/small-values.yaml": "name: small",
        "tested/ci/big-values.yaml": "name: big",
        "demanding/Chart.yaml": chart,
        "demanding/templates/a.yaml": config_map('{{ required "give a name" .Values.name }}'),
    }
    targets, said = initialised(tmp_path, files)
    assert list(targets) == ["My_Web", "tested/big", "tested/small", "umbrella"]
    names = planned(tmp_path, "--offline", *(f"--target={name}" for name in list(targets)[:3]))
    assert names == {"My_Web": ["my-web"], "tested/big": ["big"], "tested/small": ["small"]}
    assert all(
        reason in said
        for reason in ("library chart", "(umbrella): run `kubectl rehearse pull`", "give a name")
    )


def test_links_that_lead_back_to_a_kustomization_are_followed_once(tmp_path):
    (tmp_path / "loop").mkdir()
    for name in ("left", "right"):
        (tmp_path / "loop" / name).symlink_to(".")
    targets, said = initialised(tmp_path, {"loop/kustomization.yaml": "resources: [left, right]"} | WEB)
    assert list(targets) == ["web"]
    assert "holds no objects" in said


def test_a_resource_that_is_no_regular_file_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    targets, _ = initialised(tmp_path, {"odd/kustomization.yaml": r'resources: [../pipe, "a\0b"]'})
    assert list(targets) == ["odd"]
