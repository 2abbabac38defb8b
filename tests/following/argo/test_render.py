"""Expected results follow the source of Argo CD's repo server. Charts are rendered by the real helm."""

import json
import tarfile

import pytest

from kube_rehearse.following.argo.reads import reads_of
from kube_rehearse.following.argo.render import RepoServer
from kube_rehearse.manifests.charts.errors import ChartRenderError
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Unknown
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference, Store
from tests.support.argo import Checkouts
from tests.support.fleets import CHARTS, URL
from tests.support.programs import kubernetes_program

SHOWS_VALUES = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}", namespace: "{{ .Release.Namespace }}"}
data: {{ toJson .Values }}
"""
FILES = {
    "web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.2.0\n",
    "web/values.yaml": "a: chart",
    "web/values-prod.yaml": "a: prod",
    "web/templates/values.yaml": SHOWS_VALUES,
    "env/b.yaml": "a: b",
    "env/z.yaml": "a: z",
    "env/c/deep.yaml": "a: deep",
    "plain/one.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {a: plain}\n",
}


def local(path="web", **settings):
    return {"repoURL": URL, "path": path, **settings}


def remote(**settings):
    return {"repoURL": CHARTS, "chart": "web", "targetRevision": "1.x", **settings}


LENDER = {"repoURL": URL, "ref": "values"}


def application(*sources, **spec):
    spec |= {"source": sources[0]} if len(sources) == 1 else {"sources": list(sources)}
    spec |= {"project": "team", "destination": {"namespace": "shop"}}
    body = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "app"}}
    return read_text(json.dumps({**body, "spec": spec}), "app.json", "argocd").manifests[0]


@pytest.fixture
def rendered(tmp_path):
    def render(*sources, files=None, **spec):
        repository = Checkouts(tmp_path / "repository", FILES | (files or {}))
        with tarfile.open(tmp_path / "web-1.2.0.tgz", "w:gz") as archive:
            archive.add(repository.root / "web", "web")
        state = ClusterState(Basis.OFFLINE)
        return RepoServer(repository, Store(tmp_path), state, use_cache=False).render(
            application(*sources, **spec)
        )

    return render


def only(result):
    (manifest,) = result.manifests
    return manifest.body


@pytest.mark.parametrize(
    ("helm", "value"),
    [
        ({"valueFiles": ["values-prod.yaml", "../env/b.yaml"]}, "b"),
        ({"valueFiles": ["/env/b.yaml", "values-prod.yaml", "../env/b.yaml"]}, "prod"),
        ({"valueFiles": ["/env/**/*.yaml"]}, "deep"),
        ({"valueFiles": ["/env/z.yaml", "/env/*.yaml"]}, "b"),
        ({"valueFiles": ["absent.yaml", "absent-*.yaml"], "ignoreMissingValueFiles": True}, "chart"),
        ({"valueFiles": ["values-prod.yaml"], "values": "a: text"}, "text"),
        ({"values": "a: text", "valuesObject": {}}, "chart"),
        ({"valuesObject": {"a": "object"}, "parameters": [{"name": "a", "value": "x,y"}]}, "x,y"),
        ({"parameters": [{"name": "a", "value": "{x,y}"}]}, ["x", "y"]),
        ({"parameters": [{"name": "a", "value": "1"}]}, 1),
        (
            {"parameters": [{"name": "a", "value": "1", "forceString": True}, {"name": "a", "value": "2"}]},
            "1",
        ),
        (
            {"parameters": [{"name": "a", "value": "${ARGOCD_APP_NAME}$ARGOCD_APP_NAMESPACE$$$HOME"}]},
            "appshop$",
        ),
        ({"fileParameters": [{"name": "a", "path": "../env/z.yaml"}]}, "a: z"),
    ],
)
def test_every_way_to_give_values(rendered, helm, value):
    assert only(rendered(local(helm=helm)))["data"] == {"a": value}


def test_the_commit_of_the_merge_is_unknown(rendered):
    helm = {"parameters": [{"name": "image.tag", "value": "v-$ARGOCD_APP_REVISION_SHORT"}]}
    assert isinstance(only(rendered(local(helm=helm)))["data"]["image"]["tag"], Unknown)


def test_the_release_is_named_by_the_application_unless_it_says_otherwise(rendered):
    assert only(rendered(local()))["metadata"] == {"name": "app", "namespace": "shop"}
    named = rendered(local(helm={"releaseName": "own", "namespace": "other"}))
    assert only(named)["metadata"] == {"name": "own", "namespace": "other"}


def test_a_charts_crds_and_capabilities_follow_the_settings(rendered):
    files = {
        "web/crds/one.yaml": FILES["plain/one.yaml"].replace("app", "crd"),
        "web/templates/values.yaml": SHOWS_VALUES.replace(
            "{{ toJson .Values }}",
            '{a: "{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a.io/v1" }}"}',
        ),
    }
    assert len(rendered(local(), files=files).manifests) == 2
    helm = {"skipCrds": True, "kubeVersion": "1.29.3", "apiVersions": ["a.io/v1"]}
    assert only(rendered(local(helm=helm), files=files))["data"] == {"a": "29 true"}


def test_override_files_win_over_the_application(rendered):
    files = {
        "web/.argocd-source.yaml": "helm: {releaseName: general, parameters: [{name: a, value: general}]}",
        "web/.argocd-source-app.yaml": "path: plain\nhelm: {parameters: [{name: a, value: own}]}",
    }
    body = only(rendered(local(helm={"parameters": [{"name": "b", "value": "lost"}]}), files=files))
    assert (body["metadata"]["name"], body["data"]) == ("general", {"a": "own"})


def test_a_remote_chart_takes_its_own_files_and_those_of_a_ref(rendered):
    assert only(rendered(remote(helm={"valueFiles": ["values-prod.yaml"]})))["data"] == {"a": "prod"}
    helm = {
        "valueFiles": ["$values/env/b.yaml"],
        "fileParameters": [{"name": "f", "path": "$values/env/z.yaml"}],
    }
    assert only(rendered(remote(helm=helm), LENDER))["data"] == {"a": "b", "f": "a: z"}


@pytest.mark.parametrize(
    "source",
    [
        remote(repoURL="registry.example.com/charts"),
        {"repoURL": "oci://registry.example.com/charts/web", "path": ".", "targetRevision": "1.x"},
    ],
)
def test_both_spellings_of_a_chart_in_a_registry(rendered, tmp_path, source):
    assert only(rendered(source))["data"] == {"a": "chart"}
    expected = ChartReference("oci://registry.example.com/charts", "web", "1.x")
    assert reads_of(application(source), Checkouts(tmp_path)).charts == {expected}


def test_a_later_source_replaces_an_object_of_an_earlier_one(rendered):
    assert only(rendered(remote(), local("plain")))["data"] == {"a": "plain"}


def test_a_kustomization_wins_over_a_chart_unless_helm_is_named(rendered, monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    files = {"web/kustomization.yaml": "resources: [one.yaml]", "web/one.yaml": FILES["plain/one.yaml"]}
    assert only(rendered(local(), files=files))["data"] == {"a": "plain"}
    assert only(rendered(local(helm={}), files=files))["data"] == {"a": "chart"}


def test_the_hydrators_dry_source_is_what_a_merge_changes(rendered):
    result = rendered({}, sourceHydrator={"drySource": local("plain"), "syncSource": {"path": "out"}})
    assert only(result)["data"] == {"a": "plain"}


def test_a_values_file_that_is_downloaded_or_decrypted_is_said_to_be_unknown(rendered):
    assert rendered(local(helm={"valueFiles": ["secrets://secret.yaml"]})).unchecked


@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        (local(helm={"valueFiles": ["absent.yaml"]}), ChartRenderError, "absent.yaml does not exist"),
        (local(helm={"valueFiles": ["../../outside.yaml"]}), ChartRenderError, "outside the repository"),
        (remote(helm={"valueFiles": ["absent.yaml"]}), ChartRenderError, "absent.yaml"),
        (local(plugin={}), UnavailableError, "plugin"),
        (remote(targetRevision="2.0.0"), UnavailableError, "web 2.0.0"),
        (local(repoURL="https://example.com/other"), UnavailableError, "not at hand"),
        ({}, UnavailableError, "no repoURL"),
    ],
)
def test_what_cannot_be_rendered_says_why(rendered, tmp_path, source, error, words):
    (tmp_path / "outside.yaml").write_text("a: outside")
    with pytest.raises(error, match=words):
        rendered(source)
    reads_of(application(source), Checkouts(tmp_path / "repository"))


@pytest.mark.parametrize("path", ["absent", "..", "/web"])
def test_a_path_that_names_no_folder_is_an_error_of_the_application(rendered, path):
    assert rendered(local(path, helm={})).first_error.location.file == "app.json"


def test_what_a_render_reads_is_found_without_rendering(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    dependencies = [
        {"name": "lib", "repository": "file://../lib"},
        {"name": "db", "version": "2.0.0", "repository": CHARTS},
    ]
    files = {
        "web/Chart.yaml": json.dumps({"name": "web", "dependencies": dependencies}),
        "web/.argocd-source.yaml": "helm: {valueFiles: [/env/new.yaml, '../more/*.yaml']}",
        "overlay/kustomization.yaml": "resources: [../plain/one.yaml]",
    }
    other = {"repoURL": "https://example.com/other", "targetRevision": "v1", "ref": "other"}
    sources = (
        local(),
        local("overlay"),
        local("gone"),
        remote(helm={"valueFiles": ["$other/a", "$values/b"]}),
    )
    reads = reads_of(application(*sources, other, LENDER), Checkouts(tmp_path, FILES | files))
    paths = {path.relative_to(tmp_path).as_posix() for path in reads.paths}
    assert {path for path in paths if not path.startswith("overlay/")} == {
        *("web", "lib", "env/new.yaml", "more", "plain/one.yaml", "gone", "b")
    }
    assert reads.charts == {ChartReference(CHARTS, "db", "2.0.0"), ChartReference(CHARTS, "web", "1.x")}
    assert reads.repositories == {(URL, ""), ("https://example.com/other", "v1")}
