import json
import shutil

import pytest

from kube_rehearse.manifests.gitops.given_input import load_for_flux
from kube_rehearse.manifests.kustomize import memory
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Placeholder, Unknown, dig
from kube_rehearse.remote.store import Store
from tests.support.applications import git
from tests.support.cli import rehearse
from tests.support.gitops_builds import build_flux, flux_folder
from tests.support.programs import kubernetes_program
from tests.support.trees import config_map, names, write_tree

pytestmark = pytest.mark.real

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: web
          image: web:1
          args: [on, "${MODE}"]
"""
CONTAINER = ("spec", "template", "spec", "containers", 0)
SCALE = {"target": {"kind": "Deployment"}, "patch": "- {op: replace, path: /spec/replicas, value: 3}"}


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    monkeypatch.chdir(tmp_path)

    def build(files, **spec):
        body = {
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": "shop"},
            "spec": spec,
        }
        for name, text in {**files, "flux.yaml": json.dumps(body, indent=1)}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return load_for_flux(InputOptions(files=("app",), application="flux.yaml"), body)

    return build


def test_plain_files_get_every_setting_and_keep_their_places(built):
    images = [{"name": "web", "newTag": "2"}]
    (web,) = built(
        {"app/web.yaml": WEB}, targetNamespace="shop", namePrefix="a-", patches=[SCALE], images=images
    ).manifests
    assert id_of(web.body)[2:] == ("shop", "a-web")
    assert (dig(web.body, "spec", "replicas"), dig(web.body, *CONTAINER, "image")) == (3, "web:2")
    assert dig(web.body, *CONTAINER, "args") == ["on", "${MODE}"]
    assert isinstance(dig(web.body, *CONTAINER, "args", 1), Placeholder)
    place = web.origin.locate((*CONTAINER, "args"))
    assert (place.file, place.line, web.origin.file) == ("app/web.yaml", 12, "app/web.yaml")
    assert web.origin.locate(("spec", "replicas")).file == "flux.yaml"


def test_settings_name_things_as_the_sources_own_kustomization_first_saw_them(built):
    own = """\
resources: [../shared/web.yaml]
images: [{name: web, newName: example.com/web}]
configMapGenerator: [{name: settings, literals: [a=1]}]
"""
    patch = {"patch": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: two}}"}
    files = {"app/kustomization.yaml": own, "shared/web.yaml": WEB}
    settings, web = built(files, patches=[patch], images=[{"name": "web", "newTag": "2"}]).manifests
    assert settings.body["data"] == {"a": "two"}
    assert dig(web.body, *CONTAINER, "image") == "example.com/web:2"
    assert web.origin.file == "shared/web.yaml"


def test_components_are_found_from_the_source(built):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": [SCALE]}
    files = {"app/web.yaml": WEB, "big/kustomization.yaml": json.dumps(component)}
    (web,) = built(files, components=["../big", "../none"], ignoreMissingComponents=True).manifests
    assert dig(web.body, "spec", "replicas") == 3
    (problem,) = built(files, components=["../none"]).problems
    assert problem.location.file == "flux.yaml"


def test_encrypted_values_stay_unknown(built):
    value = "ENC[AES256_GCM,data:AA==,type:str]"
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"a": value}}
    (found,) = built(
        {"app/s.yaml": json.dumps({**secret, "sops": {"mac": value}})}, targetNamespace="shop"
    ).manifests
    assert isinstance(found.body["data"]["a"], Unknown)
    assert "sops" not in found.body


def test_a_failed_build_names_the_users_files(built):
    (problem,) = built({"app/a.yaml": WEB, "app/b.yaml": WEB}, targetNamespace="shop").problems
    assert "also at app/a.yaml:4" in problem.message
    assert problem.location.file == "app/b.yaml"


def test_a_prefix_replaces_the_sources_own(built):
    files = {"app/kustomization.yaml": "{resources: [web.yaml], namePrefix: a-}", "app/web.yaml": WEB}
    assert names(built(files, namePrefix="b-")) == ["b-web"]


def test_a_base_is_built_with_its_own_kustomizations_settings(built, tmp_path):
    files = {"app/c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"}
    built(files, targetNamespace="old", prune=True)
    shutil.copytree(tmp_path, tmp_path / "base")
    built(files, targetNamespace="new", prune=True)
    arguments = ("--applier", "flux", "--application", "flux.yaml", "-f", "app", "--base", "./base")
    plan = rehearse(*arguments, "-o", "json").report["plan"]
    assert [(step["action"], step["object"]["namespace"]) for step in plan] == [
        ("create", "new"),
        ("delete", "old"),
    ]


def test_a_git_base_has_its_own_components_and_ignores(built, tmp_path):
    files = {
        ".sourceignore": "retired.yaml",
        "app/retired.yaml": "not: [read",
        "app/a.yaml": config_map("a"),
        "extra/kustomization.yaml": "kind: Component\nresources: [b.yaml]",
        "extra/b.yaml": config_map("b"),
    }
    built(files, targetNamespace="shop", components=["../extra"])
    for command in ("init", "add .", "commit -m first"):
        git(tmp_path, *command.split())
    built(files, targetNamespace="shop", prune=True)
    report = rehearse("--applier=flux", "--application=flux.yaml", "-f=app", "--base=HEAD", "-o=json").report
    assert [(step["object"]["name"], step["action"]) for step in report["plan"]] == [
        ("a", "unchanged"),
        ("b", "delete"),
    ]


def test_an_image_entry_of_the_source_keeps_what_the_kustomization_does_not_set(built):
    own = "resources: [web.yaml]\nimages: [{name: web, newName: example.com/web, digest: 'sha256:aa'}]"
    files = {"app/kustomization.yaml": own, "app/web.yaml": WEB}
    (web,) = built(files, images=[{"name": "web", "newTag": "2"}]).manifests
    assert dig(web.body, *CONTAINER, "image") == "example.com/web:2"
    assert web.origin.locate((*CONTAINER, "image")).file == "flux.yaml"


def test_a_key_that_is_not_text_is_named(built):
    (problem,) = built({"app/a.yaml": config_map("a") + "data:\n  9000: a\n"}).problems
    assert (problem.location.file, problem.location.line) == ("app/a.yaml", 6)


@pytest.mark.parametrize("resources", ["resources: []", "resources:\n# - claim.yaml", ""])
def test_a_source_that_becomes_empty_prunes_everything(built, tmp_path, resources):
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    files = {"app/kustomization.yaml": "resources: [claim.yaml]", "app/claim.yaml": json.dumps(claim)}
    built(files, targetNamespace="shop", prune=True)
    shutil.copytree(tmp_path, tmp_path / "base")
    built({"app/kustomization.yaml": resources}, targetNamespace="shop", prune=True)
    report = rehearse(
        "--applier=flux", "--application=flux.yaml", "-f=app", "--base=./base", "-o=json"
    ).report
    assert [step["action"] for step in report["plan"]] == ["delete"]
    assert [finding["rule"] for finding in report["findings"]] == ["destructive-prune"]


def test_a_path_that_names_no_folder_is_the_kustomizations_fault(tmp_path):
    (problem,) = build_flux(tmp_path, path="../gone").problems
    assert (problem.location.file, problem.location.excerpt.strip()) == (
        "application.yaml",
        '"path": "../gone"',
    )


def test_flux_renders_no_chart(tmp_path):
    write_tree({"app/kustomization.yaml": "resources: []\nhelmCharts:\n- name: web"}, tmp_path)
    (problem,) = build_flux(tmp_path).problems
    assert ("does not run helm" in problem.message, problem.location.line) == (True, 3)


def test_the_paths_of_a_build_are_known_without_it(tmp_path):
    files = {
        "app/a.yaml": "",
        "app/README.md": "",
        "app/web/kustomization.yaml": "resources: [../../base, gone.yaml]\npatches: [{path: patch.yaml}]",
        "app/web/unused.yaml": "",
        "base/kustomization.yaml": "configMapGenerator: [{name: a, files: [key=../shared/a.txt]}]",
        "base/unused.yaml": "",
    }
    write_tree(files, tmp_path)
    build = flux_folder(tmp_path, components=["../optional"], ignoreMissingComponents=True)
    wanted = "app/a.yaml app/web/gone.yaml app/web/patch.yaml base/kustomization.yaml shared/a.txt optional"
    assert build.paths_read() >= {*wanted.split(), ".sourceignore", "app/kustomization.yaml"}
    assert build.paths_read().isdisjoint({"app", "app/web", "base", "app/README.md", "base/unused.yaml"})
    assert build.folders_scanned() == {"app"}


@pytest.mark.parametrize(("kind", "runs"), [("ConfigMap", 0), ("Secret", 1)])
def test_the_disk_cache_keeps_a_build_unless_it_has_a_secret(tmp_path, monkeypatch, kind, runs):
    body = config_map("a").replace("ConfigMap", kind) + "data: {a: YQ==}"
    write_tree({"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": body}, tmp_path)
    monkeypatch.setattr(memory, "_outputs", memory._Outputs())
    first = build_flux(tmp_path, store=Store(), namePrefix="a-")
    memory._outputs.clear()
    started, real = [], memory._build
    monkeypatch.setattr(memory, "_build", lambda *arguments: started.append(1) or real(*arguments))
    assert names(build_flux(tmp_path, store=Store(), namePrefix="a-")) == names(first) == ["a-a"]
    assert len(started) == runs
    write_tree({"app/a.yaml": body.replace("name: a", "name: b")}, tmp_path)
    assert names(build_flux(tmp_path, store=Store(), namePrefix="a-")) == ["a-b"]
