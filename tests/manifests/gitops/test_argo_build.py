import json

import pytest

from kube_rehearse.manifests.gitops.argo.build import paths_read_by_argo
from kube_rehearse.manifests.gitops.given_input import load_for_argo, release_for_argo
from kube_rehearse.manifests.kustomize.remote_bases import git_base
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Unknown, dig
from kube_rehearse.remote.store import Store
from tests.support.applications import application, documents
from tests.support.gitops import deployment, thing
from tests.support.gitops_builds import argo_source, build_argo_source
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


def test_override_files_are_merged_into_the_source_in_order(built):
    files = {
        "app/.argocd-source.yaml": "path: elsewhere\nkustomize: {namePrefix: all-, images: ['i:2']}",
        "app/.argocd-source-shop.yaml": "kustomize:\n  nameSuffix: null\n  images: ['i:3']",
        "app/.argocd-source-other.yaml": "kustomize: {namePrefix: other-}",
    }
    found = built(APP | files, nameSuffix="-z")
    image = ("spec", "template", "spec", "containers", 0, "image")
    assert (names(found), dig(found.manifests[0].body, *image)) == (["all-web"], "i:3")
    assert found.manifests[0].origin.locate(image)[:2] == ("app/.argocd-source-shop.yaml", 3)


def test_a_label_that_is_set_twice_fails_at_the_application(built):
    files = APP | {"app/kustomization.yaml": "{resources: [web.yaml], commonLabels: {team: a}}"}
    (problem,) = built(files, commonLabels={"team": "b"}).problems
    assert (problem.location.file, "forceCommonLabels" in problem.remedy) == ("argo.yaml", True)


def test_a_chart_that_is_not_at_hand_leaves_the_rest_built(tmp_path):
    own = "resources: [web.yaml]\nhelmCharts:\n- {name: db, repo: 'https://charts.invalid', version: 1.0.0}"
    write_tree(APP | {"app/kustomization.yaml": own}, tmp_path)
    found = build_argo_source(tmp_path)
    assert (names(found), found.problems, [one.location.line for one in found.omissions]) == (
        ["web"],
        [],
        [3],
    )


class StoreOfOneRepository(Store):
    def __init__(self, folder):
        super().__init__(no_cache=True)
        self.folder, self.asked = folder, []

    def git(self, url, ref=""):
        self.asked.append((url, ref))
        return self.folder

    def file(self, url):
        return self.folder / "release.yaml"


def test_remote_parts_come_from_the_store_and_are_located_at_their_entries(tmp_path):
    own = """\
namePrefix: a-
resources:
- https://git.invalid/team/bases//web?ref=v1
- https://files.invalid/release.yaml
"""
    remote = {"web/kustomization.yaml": "resources: [web.yaml]", "web/web.yaml": config_map("web")}
    write_tree(remote | {"release.yaml": config_map("release")}, tmp_path / "fetched")
    write_tree({"app/kustomization.yaml": own}, tmp_path / "source")
    store = StoreOfOneRepository(tmp_path / "fetched")
    found = build_argo_source(tmp_path / "source", store)
    assert (names(found), store.asked) == (["a-release", "a-web"], [("https://git.invalid/team/bases", "v1")])
    file = str(tmp_path / "source/app/kustomization.yaml")
    assert [one.origin.locate(("metadata", "name"))[:2] for one in found.manifests] == [(file, 4), (file, 3)]


FILES_BY_URL = """\
resources: [web.yaml]
patches: [{path: '%(patch)s'}]
configMapGenerator: [{name: board, files: ['%(file)s', 'named=%(file)s', web.yaml]}]
"""


def test_patches_and_generators_take_remote_files_as_they_would_local_ones(tmp_path):
    patch = config_map("web") + "immutable: true\n"
    files = {"web.yaml": config_map("web"), "release.yaml": patch}
    write_tree(files, tmp_path / "fetched")
    built = {}
    for where, path in {"local": "release.yaml", "remote": "https://files.invalid/release.yaml"}.items():
        own = {"kustomization.yaml": FILES_BY_URL % {"patch": path, "file": path}}
        write_tree(files | own, tmp_path / where / "app")
        found = build_argo_source(tmp_path / where, StoreOfOneRepository(tmp_path / "fetched"))
        built[where] = [one.body for one in found.manifests]
    assert built["remote"] == built["local"]
    assert [one.get("immutable") for one in built["remote"]].count(True) == 1


def test_remote_files_that_are_not_at_hand_are_omissions_and_the_rest_is_built(tmp_path):
    own = FILES_BY_URL % {"patch": "https://files.invalid/patch.yaml", "file": "https://files.invalid/a.json"}
    write_tree({"web.yaml": config_map("web"), "kustomization.yaml": own}, tmp_path / "app")
    found = build_argo_source(tmp_path)
    board = next(one.body for one in found.manifests if one.body["metadata"]["name"].startswith("board"))
    assert (len(found.manifests), sorted(board["data"])) == (2, ["a.json", "named", "web.yaml"])
    assert [one.location.line for one in found.omissions] == [2, 3, 3]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("github.com/a/b/c/d?ref=v1", ("https://github.com/a/b", "v1", "c/d")),
        ("https://github.com/a/b//c?timeout=9&version=v1", ("https://github.com/a/b", "v1", "c")),
        ("git@example.com:a/b/c.git/d", ("git@example.com:a/b/c.git", "", "d")),
        ("ssh://git@example.com:22/a/b", ("ssh://git@example.com:22/a/b", "", "")),
        ("https://example.com/a/b/_git/c/d", ("https://example.com/a/b/_git/c", "", "d")),
        ("https://github.com/a/b/releases/download/v1/all.yaml", None),
        ("https://example.com/install/latest", None),
    ],
)
def test_addresses_of_remote_bases(target, expected):
    assert git_base(target) == expected


def test_the_paths_of_a_source_are_known_without_a_build(tmp_path):
    write_tree(APP | {"plain/a.yaml": "", "jsonnet/a.jsonnet": ""}, tmp_path)
    read = paths_read_by_argo(argo_source(tmp_path))
    assert read >= {"app/web.yaml", "app/kustomization.yaml", "app/.argocd-source-shop.yaml"}
    assert "app" not in read
    assert paths_read_by_argo(argo_source(tmp_path, path="plain")) == {"plain"}
    assert paths_read_by_argo(argo_source(tmp_path, path="jsonnet")) == {"."}


@pytest.mark.parametrize(
    ("helm", "given", "release"),
    [({}, None, "shop"), ({"releaseName": "own"}, "shop", "own"), ({"releaseName": "own"}, "typed", "typed")],
)
def test_a_chart_gets_the_applications_name_and_namespace(helm, given, release):
    body = application("shop", path="app", helm=helm)
    body["spec"]["destination"] = {"namespace": "there"}
    options = release_for_argo(ApplyOptions("argocd", release=given), body)
    assert (options.release, options.namespace) == (release, "there")


def test_a_plugins_objects_are_left_out_and_the_report_says_so(tmp_path):
    files = {
        "app/kustomization.yaml": "resources: [web.yaml]\ngenerators: [secrets.yaml]",
        "app/secrets.yaml": "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}, files: [a.yaml]}",
    }
    write_tree(APP | files, tmp_path)
    found = build_argo_source(tmp_path)
    assert (names(found), found.problems, [one.location.line for one in found.omissions]) == (
        ["web"],
        [],
        [2],
    )


def test_links_work_in_an_edited_build(tmp_path):
    files = {
        "app/kustomization.yaml": "resources: [base, link.yaml]",
        "app/files/a.yaml": config_map("a"),
        "shared/base/kustomization.yaml": "resources: [../other]",
        "shared/other/kustomization.yaml": "resources: [b.yaml]",
        "shared/other/b.yaml": config_map("b"),
    }
    write_tree(files, tmp_path)
    (tmp_path / "app/base").symlink_to("../shared/base")
    (tmp_path / "app/link.yaml").symlink_to("files/a.yaml")
    assert names(build_argo_source(tmp_path, kustomize={"namePrefix": "x-"})) == ["x-a", "x-b"]


def test_a_patch_of_the_application_that_matches_nothing_is_located_there(built):
    (problem,) = built(APP, patches=[{"patch": json.dumps(deployment("other"))}]).problems
    assert (problem.location.file, "matches no resource" in problem.message) == ("argo.yaml", True)
