import json

import pytest

from kube_rehearse.manifests.gitops.given_input import load_for_argo
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Unknown, dig
from tests.support.applications import application, documents
from tests.support.gitops import deployment, thing
from tests.support.programs import kubernetes_program
from tests.support.trees import config_map, names, write_tree

pytestmark = pytest.mark.real

APP = {"app/kustomization.yaml": "resources: [web.yaml]", "app/web.yaml": documents(deployment("web"))}


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    monkeypatch.chdir(tmp_path)

    def build(files, path="app", **settings):
        body = application("shop", path="app", kustomize=settings)
        write_tree({**files, "argo.yaml": json.dumps(body, indent=1)})
        return load_for_argo(InputOptions(files=(path,), application="argo.yaml"), body)

    return build


def test_a_kustomization_gets_the_settings_of_its_source(built):
    files = {
        "app/pause.yaml": "- {op: add, path: /spec/paused, value: true}",
        "extra/kustomization.yaml": "kind: Component\nresources: [a.yaml]",
        "extra/a.yaml": config_map("a"),
    }
    found = built(
        APP | files,
        namespace="shop",
        namePrefix="my-",
        commonLabels={"team": "$ARGOCD_APP_REVISION"},
        images=["i=registry.example.com:5000/web:2"],
        replicas=[{"name": "web", "count": "3"}],
        patches=[{"path": "pause.yaml", "target": {"kind": "Deployment"}}],
        components=["../extra"],
    )
    assert (names(found), found.problems) == (["my-a", "my-web"], [])
    web = found.manifests[1]
    spec = web.body["spec"]
    assert (id_of(web.body).namespace, spec["replicas"], spec["paused"]) == ("shop", 3, True)
    assert dig(spec, "template", "spec", "containers", 0, "image") == "registry.example.com:5000/web:2"
    assert isinstance(dig(spec, "selector", "matchLabels", "team"), Unknown)
    assert web.origin.file == "app/web.yaml"
    assert web.origin.locate(("spec", "selector", "matchLabels", "team")).file == "argo.yaml"


def test_labels_can_be_kept_out_of_selectors(built):
    (web,) = built(APP, commonLabels={"team": "a"}, labelWithoutSelector=True).manifests
    assert dig(web.body, "metadata", "labels") == {"team": "a"}
    assert dig(web.body, "spec", "selector", "matchLabels") == {"app": "web"}


def test_a_rendered_file_is_not_edited_again(built):
    assert names(built(APP, path="app/web.yaml", namePrefix="my-")) == ["web"]


def test_a_file_outside_the_folder_hangs_on_a_setting_that_we_cannot_see(built):
    found = built({"app/kustomization.yaml": "resources: [../a.yaml]", "a.yaml": config_map("a")})
    assert (names(found), [problem.severity for problem in found.problems]) == (["a"], [Severity.WARNING])


def test_a_fault_of_our_kustomize_is_not_an_error_of_the_input(built):
    policy = thing("policy/v1beta1", "PodSecurityPolicy", "p", spec={"volumes": ["secret"]})
    with pytest.raises(CannotRunError, match="this version of kustomize"):
        built(APP | {"app/web.yaml": documents(policy)}, images=["i:2"])
