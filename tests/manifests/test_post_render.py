import json

import pytest

from kube_rehearse.manifests.kustomize.post_render import post_render
from kube_rehearse.manifests.kustomize.rewriting import Stated
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.values import Unknown, dig
from tests.support.flux_program import kustomize_program
from tests.support.gitops import config, deployment, thing
from tests.support.gitops_builds import located
from tests.support.trees import names

pytestmark = pytest.mark.real

IMAGE = ("spec", "template", "spec", "containers", 0, "image")


def post_rendered(monkeypatch, settings):
    monkeypatch.setenv("PATH", str(kustomize_program().parent))
    bodies = [deployment("web"), config("a", hidden="unseen")]
    text = "".join(
        f"---\n# Source: c/templates/{n}.yaml\n{json.dumps(one)}\n" for n, one in enumerate(bodies)
    )
    rendered = read_text(text, "chart", "helm")
    rendered.manifests[1].body = config("a", hidden=Unknown("unseen"))
    rendered.unstable[rendered.manifests[1]] = [("data", "hidden")]
    release = located(thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "r", spec=settings))
    return post_render(rendered, settings, Stated(release.origin, ("spec",)))


def test_objects_keep_their_order_and_all_that_was_known_of_them(monkeypatch):
    found = post_rendered(monkeypatch, {"images": [{"name": "i", "newTag": "2"}]})
    web, settings = found.manifests
    assert (names(found), dig(web.body, *IMAGE)) == (["web", "a"], "i:2")
    assert (web.origin.template, web.origin.locate(IMAGE).file) == ("c/templates/0.yaml", "application.yaml")
    assert isinstance(settings.body["data"]["hidden"], Unknown)
    assert list(found.unstable) == [settings]


def test_a_patch_that_matches_nothing_fails_at_the_release(monkeypatch):
    found = post_rendered(monkeypatch, {"patches": [{"patch": json.dumps(deployment("other"))}]})
    assert found.first_error.location.file == "application.yaml"
