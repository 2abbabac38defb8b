import pytest

from kube_rehearse.discovery.helm_values import as_set_arguments
from kube_rehearse.discovery.survey import survey
from kube_rehearse.model.errors import CannotRunError
from tests.support.applications import (
    OWN_URL,
    application,
    documents,
    flux_kustomization,
    git,
    initialised,
    planned,
)
from tests.support.cli import rehearse
from tests.support.programs import helm_program, kubernetes_program
from tests.support.trees import config_map, write_tree

FOLDERS = {f"{name}/a.yaml": config_map(name) + "  namespace: shop\n" for name in ("infra", "web")}


def test_depends_on_becomes_after_within_each_cluster(tmp_path):
    files = {
        f"clusters/{name}/all.yaml": documents(
            flux_kustomization("web", "./web", "infra", "elsewhere", interval=name),
            flux_kustomization("infra", "./infra", interval=name),
            flux_kustomization("elsewhere", "./deploy", source="other"),
        )
        for name in ("prod", "stage")
    }
    targets, said = initialised(tmp_path, files | FOLDERS)
    assert targets["stage/web"] == {
        "files": ["web"],
        "applier": "flux",
        "application": "clusters/stage/all.yaml",
        "release": "web",
        "after": ["stage/infra"],
    }
    assert "(elsewhere): its source does not seem to be this repository" in said
    assert planned(tmp_path)["prod/web"] == ["web"]


def test_what_the_controller_of_a_repository_never_applies_is_left_out(tmp_path):
    apps = documents(*(application(f"web-{number}", path="web") for number in range(5)))
    targets, said = initialised(tmp_path, {"apps/all.yaml": apps} | FOLDERS)
    assert [name for name in targets if not name.startswith("web-")] == ["apps"]
    assert "(infra): no Application or Flux Kustomization applies it" in said


def test_a_circle_of_dependencies_still_opens(tmp_path):
    both = documents(
        flux_kustomization("web", "web", "infra", "web"), flux_kustomization("infra", "infra", "web")
    )
    targets, _ = initialised(tmp_path, {"flux/all.yaml": both} | FOLDERS)
    assert sum("after" in keys for keys in targets.values()) == 1


@pytest.mark.real
def test_applications_are_read_as_their_overlay_builds_them(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    root = flux_kustomization("root", "./cluster", postBuild={"substitute": {"PART": "web"}})
    files = {
        "base/kustomization.yaml": "resources: [all.yaml]",
        "base/all.yaml": documents(root, flux_kustomization("shop", "./infra")),
        "cluster/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]",
        "cluster/patch.yaml": documents(flux_kustomization("shop", "./${PART}", namePrefix="my-")),
    }
    initialised(tmp_path, files | FOLDERS)
    assert planned(tmp_path) == {"root": ["root", "shop"], "shop": ["my-web"], "infra": ["infra"]}


def test_a_source_is_ours_if_a_remote_names_it(tmp_path):
    git(tmp_path, "init")
    git(tmp_path, "remote", "add", "origin", "git@git.example.com:shop/deploy")
    apps = documents(
        application("web", path="web"),
        application("theirs", "https://git.example.com/other/deploy", path="infra"),
        application("redis", chart="redis"),
        application("gone", path="../web"),
        application("sealed", path="web", plugin={}),
        {**application("all"), "kind": "ApplicationSet"},
    )
    targets, said = initialised(tmp_path, {"apps/all.yaml": apps} | FOLDERS)
    assert [name for name, keys in targets.items() if "application" in keys] == ["web"]
    assert targets["infra"] == {"files": ["infra"], "applier": "argocd"}
    for reason in ("chart repository", "not seem to be", "path is not here", "plugin", "ApplicationSets"):
        assert reason in said


def test_directory_settings_choose_the_files(tmp_path):
    apps = documents(
        application("flat", path="web"),
        application("deep", path="web", directory={"recurse": True}),
        application("chosen", path="web", directory={"recurse": True, "exclude": "{a.yaml,*/c.yaml}"}),
    )
    files = {"apps/all.yaml": apps, **{f"web/{p}.yaml": config_map(p[-1]) for p in ("a", "more/b", "more/c")}}
    initialised(tmp_path, files)
    plans = planned(tmp_path)
    assert (plans["flat"], plans["deep"], plans["chosen"]) == (["a"], ["a", "b", "c"], ["b"])


@pytest.mark.real
def test_helm_settings_reach_the_chart_as_they_are(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_BIN", str(helm_program(4)))
    inline = {"a.b": "x,y\\z", "list": [{"n": 1}, "{z}"], "on": True, "empty": "", "zeros": "007"}
    helm = {
        "valueFiles": ["$own/prod.yaml"],
        "valuesObject": inline,
        "parameters": [{"name": "p", "value": "1,2"}],
    }
    app = application("web", path="chart", helm=helm | {"releaseName": "shop"})
    app["spec"]["sources"] = [app["spec"].pop("source"), {"repoURL": OWN_URL, "ref": "own"}]
    expected = (
        '{"a.b":"x,y\\\\z","empty":"","file":1,"list":[{"n":1},"{z}"],"on":true,"p":"1,2","zeros":"007"}'
    )
    files = {
        "apps/web.yaml": documents(app),
        "prod.yaml": "file: 1",
        "chart/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n",
        "chart/templates/a.yaml": config_map(
            f"{{{{ .Release.Name }}}}-{{{{ eq (toJson .Values) `{expected}` }}}}"
        ),
    }
    initialised(tmp_path, files)
    assert planned(tmp_path)["web"] == ["shop-true"]


@pytest.mark.parametrize("values", ["a: '1'", "a: 'true'", "a: 0.5", "a: []", "a: [", "text"])
def test_values_that_set_would_change_are_not_carried(values):
    assert as_set_arguments({"values": values}) is None


@pytest.mark.parametrize("value", [None, 1, "x", [], [1], {"path": 1}, [{"path": [], "name": {}}]])
def test_any_shape_of_setting_is_survived(tmp_path, value):
    keys = ("source", "sources", "destination", "sourceRef", "dependsOn", "components", "postBuild", "path")
    bodies = [application("a", path="web", directory=value, kustomize=value)]
    for body in (application("b", path="web"), flux_kustomization("c", "web")):
        bodies += ({**body, "spec": {**body["spec"], key: value}} for key in keys)
        bodies += ({**body, key: value} for key in ("metadata", "spec"))
    initialised(tmp_path, {f"apps/{n}.yaml": documents(body) for n, body in enumerate(bodies)} | FOLDERS)
    assert "internal error" not in rehearse("--offline", "--target=a", cwd=tmp_path).err


def test_a_helm_setting_that_no_argument_can_hold_leaves_the_application_out(tmp_path):
    source = r'{repoURL: here, path: chart, helm: {parameters: [{name: a, value: "a\0b"}]}}'
    files = {
        "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
        "apps/shop.yaml": (
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}\n"
            f"spec: {{source: {source}}}\n"
        ),
    }
    targets, said = initialised(tmp_path, files)
    assert "shop" not in targets
    assert "NUL character" in said


def test_every_origin_that_cannot_be_read_is_named_though_the_reason_is_one(tmp_path, monkeypatch):
    def unreadable(origin):
        raise CannotRunError("kubectl is not on PATH")

    monkeypatch.setattr("kube_rehearse.discovery.declarations.manifests_at", unreadable)
    monkeypatch.chdir(tmp_path)
    write_tree({f"{name}.yaml": documents(flux_kustomization(name, "./web")) for name in ("one", "two")})
    assert survey().unread == {"kubectl is not on PATH": ["one.yaml", "two.yaml"]}
