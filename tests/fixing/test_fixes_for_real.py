"""Each fix on the real server: the apply fails or does harm before it, and goes through after."""

import json
from pathlib import Path

import pytest

from tests.support.cli import rehearse
from tests.support.fixing import AUTOSCALER, WEB, settings, web
from tests.support.trees import write_tree

pytestmark = pytest.mark.real


class Cluster:
    def __init__(self, plane):
        self.plane = plane

    def apply(self, *flags):
        return self.plane.kubectl("apply", *(flags or ("-f", "app.yaml")))

    def install(self, text, *flags):
        write_tree({"app.yaml": text})
        done = self.apply(*flags)
        assert done.returncode == 0, done.stderr

    def get(self, name="deployment/web"):
        return json.loads(self.plane.kubectl("get", name, "-o", "json").stdout)

    def scale(self, replicas):
        """As the autoscaler does."""
        path = "/apis/apps/v1/namespaces/default/deployments/web/scale?fieldManager=kube-controller-manager"
        patch = {"spec": {"replicas": replicas}}
        assert self.plane.request("PATCH", path, patch, "application/merge-patch+json")[0] == 200

    def fix(self, *flags):
        result = rehearse("fix", "--write", *(flags or ("-f", "app.yaml")))
        assert result.status != 2, result.err
        return result

    def mend(self, text, refusal):
        write_tree({"app.yaml": text})
        assert refusal in self.apply().stderr
        assert self.fix().status == 0
        done = self.apply()
        assert done.returncode == 0, done.stderr


@pytest.fixture
def cluster(plane, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("KUBECONFIG", "PATH"):
        monkeypatch.setenv(name, plane.env[name])
    return Cluster(plane)


def test_the_live_selector_is_kept(cluster):
    cluster.install(WEB)
    cluster.mend(WEB.replace("app: web", "name: web"), "field is immutable")
    assert cluster.get()["spec"]["template"]["metadata"]["labels"] == {"app": "web", "name": "web"}


def test_a_null_clears_what_the_merge_leaves(cluster):
    cluster.install(WEB)
    cluster.plane.kubectl("set", "env", "deployment/web", "POD=by-hand")
    variable = "env:\n- name: POD\n  valueFrom: {fieldRef: {fieldPath: metadata.name}}"
    cluster.mend(web(container=variable), "may not be specified")
    assert Path("app.yaml").read_text() == web(container=f"{variable}\n  value: null")
    assert list(cluster.get()["spec"]["template"]["spec"]["containers"][0]["env"][0]) == ["name", "valueFrom"]


def test_a_scalar_is_quoted(cluster):
    cluster.mend(settings("mode: 0644\n  debug: no"), "cannot unmarshal")
    assert cluster.get("configmap/settings")["data"] == {"mode": "0644", "debug": "no"}


def test_a_removed_api_is_renamed_and_judged_against_the_live_object(cluster):
    cluster.install(WEB)
    old = web(labels="tier: front").replace("apps/v1", "apps/v1beta2")
    selector = old[old.index("  selector:") : old.index("  template:")]
    cluster.mend(old.replace(selector, ""), "no matches for kind")
    assert cluster.get()["spec"]["selector"] == {"matchLabels": {"app": "web"}}


def test_a_moved_stamp_restarts_nothing_in_later_releases(cluster):
    cluster.install(web(labels="helm.sh/chart: web-1.0.1"))
    first = cluster.get()["spec"]["template"]
    cluster.install(web(labels="helm.sh/chart: web-1.0.2"))
    assert cluster.get()["spec"]["template"] != first
    write_tree({"app.yaml": web(labels="helm.sh/chart: web-1.0.3")})
    cluster.fix("-f", "app.yaml", "--unsafe")
    cluster.install(Path("app.yaml").read_text())
    template = cluster.get()["spec"]["template"]
    cluster.install(Path("app.yaml").read_text().replace("1.0.3", "1.0.4"))
    live = cluster.get()
    assert (live["spec"]["template"], live["metadata"]["labels"]) == (
        template,
        {"helm.sh/chart": "web-1.0.4"},
    )


@pytest.mark.parametrize("how", [(), ("--server-side",)], ids=["client-side", "server-side"])
def test_replicas_are_dropped_only_once_that_does_not_scale_down(cluster, how):
    flags, stated = ("-f", "app.yaml", *how), web(spec="replicas: 3") + "---\n" + AUTOSCALER
    cluster.install(stated, *flags)
    cluster.install(stated.replace("  replicas: 3\n", ""), *flags)
    assert cluster.get()["spec"]["replicas"] == 1
    cluster.install(stated, *flags)

    shown = cluster.fix(*flags, "--unsafe").out
    assert Path("app.yaml").read_text() == stated
    command = next(line for line in shown.splitlines() if line.startswith("    $ "))
    done = cluster.plane.run("sh", "-c", command.removeprefix("    $ "))
    assert done.returncode == 0, done.stderr
    cluster.fix(*flags)
    assert Path("app.yaml").read_text() == stated.replace("  replicas: 3\n", "")
    assert cluster.apply(*flags).returncode == 0
    assert cluster.get()["spec"]["replicas"] == 3
    cluster.scale(7)
    assert cluster.apply(*flags).returncode == 0
    assert cluster.get()["spec"]["replicas"] == 7


def test_replicas_that_conflict_with_the_autoscaler_are_dropped(cluster):
    flags = ("-f", "app.yaml", "--server-side")
    cluster.install(web(spec="replicas: 3") + "---\n" + AUTOSCALER, *flags)
    cluster.scale(7)
    assert "conflict" in cluster.apply(*flags).stderr
    assert cluster.fix(*flags).status == 0
    assert cluster.apply(*flags).returncode == 0
    assert cluster.get()["spec"]["replicas"] == 7


def test_an_identical_duplicate_is_dropped(cluster):
    kustomization = "resources: [a.yaml, b.yaml]\n"
    write_tree(
        {"kustomization.yaml": kustomization, "a.yaml": settings(), "b.yaml": f"{WEB}---\n{settings()}"}
    )
    assert "already registered" in cluster.apply("-k", ".").stderr
    assert cluster.fix("-k", ".").status == 0
    assert Path("b.yaml").read_text() == WEB
    assert cluster.apply("-k", ".").returncode == 0


def test_a_differing_duplicate_becomes_a_patch_and_stops_restarting(cluster):
    flags = ("-f", "core.yaml", "-f", "extras.yaml")
    write_tree(
        {"core.yaml": web(spec="minReadySeconds: 5"), "extras.yaml": web(container="args: [--extras]")}
    )
    cluster.apply(*flags)
    first = cluster.get()
    cluster.apply(*flags)
    assert cluster.get()["metadata"]["generation"] == first["metadata"]["generation"] + 2

    assert cluster.fix(*flags, "--unsafe").status == 0
    assert cluster.apply(*flags, "--dry-run=server").returncode == 0
    assert cluster.apply("-k", ".").returncode == 0
    live = cluster.get()
    assert (live["spec"], live["metadata"]["generation"]) == (
        first["spec"],
        first["metadata"]["generation"] + 2,
    )
