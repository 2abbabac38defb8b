"""A Flux repository against the real API server, and against a snapshot of it.

No controller runs, so kubectl and Helm write what kustomize-controller and helm-controller would have.
"""

import json
import subprocess

import pytest

from kube_rehearse.manifests.text import parse_documents
from tests.support import live, real_apply
from tests.support.fleets import Outcome, bootstrap, chart, helm_release, kustomization
from tests.support.flux_program import flux_program
from tests.support.manifests import config_map, deployment
from tests.support.programs import helm_program

pytestmark = pytest.mark.real

FROM_THE_CLUSTER = [{"kind": "ConfigMap", "name": "values"}]
ROOT = {
    **bootstrap(),
    "clusters/prod/shop.yaml": [kustomization("shop", "./apps/shop")],
    "clusters/prod/jobs.yaml": [kustomization("jobs", "./apps/jobs")],
}
SHOP = {
    "apps/shop/front.yaml": [deployment("front", namespace="shop")],
    "apps/shop/api.yaml": [helm_release("api", valuesFrom=FROM_THE_CLUSTER)],
    "apps/shop/old.yaml": [helm_release("old")],
}
JOBS = {"apps/jobs/settings.yaml": [config_map(namespace="shop")]}
CHANGE = {
    "apps/shop/front.yaml": deployment("front", namespace="shop", image="example.com/web:2"),
    "apps/shop/api.yaml": helm_release("api", "2.0.0", valuesFrom=FROM_THE_CLUSTER),
    "apps/shop/old.yaml": None,
    "clusters/prod/jobs.yaml": None,
}


def succeed(done):
    assert done.returncode == 0, done.stderr


def apply_as_flux(plane, name, files):
    objects = [body for bodies in files.values() for body in bodies]
    labels = {
        "kustomize.toolkit.fluxcd.io/name": name,
        "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
    }
    labelled = [{**body, "metadata": {**body["metadata"], "labels": labels}} for body in objects]
    flags = ("--server-side", "--field-manager=kustomize-controller")
    succeed(plane.kubectl("apply", *flags, "-f", "-", input=live.as_list(labelled)))
    entries = []
    for body in objects:
        group, _, version = body["apiVersion"].rpartition("/")
        parts = (body["metadata"].get("namespace", ""), body["metadata"]["name"], group, body["kind"])
        entries.append({"id": "_".join(parts), "v": version})
    path = f"/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/{name}/status"
    status = {"status": {"inventory": {"entries": entries}}}
    assert plane.request("PATCH", path, status, "application/merge-patch+json")[0] == 200


@pytest.fixture
def deployed(fleet, plane, monkeypatch):
    live.use(plane, monkeypatch)
    components = "--components=source-controller,kustomize-controller,helm-controller"
    exported = parse_documents(
        subprocess.check_output([flux_program(), "install", "--export", components]), "flux"
    )
    wanted = [body for body in exported if body["kind"] in ("CustomResourceDefinition", "Namespace")]
    succeed(plane.kubectl("create", "-f", "-", input=live.as_list(wanted)))
    real_apply.let_caches_catch_up(plane)
    for name, files in (("flux-system", ROOT), ("shop", SHOP), ("jobs", JOBS)):
        apply_as_flux(plane, name, files)
    live.apply(plane, config_map("values", {"values.yaml": "tag: from-the-cluster"}, namespace="shop"))
    fleet.publish(chart("1.0.0"), chart("2.0.0", "tier: renamed\ntag: v1\n"))
    for name, tag in (("api", "from-the-cluster"), ("old", "v1")):
        archive = fleet.archives / "web-1.0.0.tgz"
        succeed(plane.run(helm_program(4), "install", name, archive, "-n", "shop", f"--set=tag={tag}"))
    fleet.commit(ROOT | SHOP | JOBS)
    return fleet


def test_a_change_is_rehearsed_alike_live_and_from_a_snapshot(deployed, plane):
    archives = ("--chart-archives", deployed.archives)
    taken = live.rehearse("snapshot", "../prod.json", "--root", "clusters/prod", *archives, cwd=deployed.path)
    assert (taken.status, "warning" in taken.err) == (0, False), taken.err
    untouched = Outcome(deployed.rehearse("-o", "json").report)
    assert (untouched.alerts, untouched.restarts, untouched.planned("delete")) == ([], [], [])
    deployed.write(CHANGE)

    for flags in ((), ("--snapshot", "../prod.json")):
        outcome = Outcome(deployed.rehearse("-o", "json", "--diff", *flags).report)
        assert outcome.alerts == ["immutable-selector Deployment/api"]
        assert outcome.restarts == ["Deployment/front"]
        gone = ["ConfigMap/settings", "Deployment/old", "HelmRelease/old", "Kustomization/jobs"]
        assert outcome.planned("delete") == gone
        assert "example.com/web:v1" not in json.dumps(outcome.report["plan"])

    new_chart = deployed.archives / "web-2.0.0.tgz"
    upgrade = plane.run(helm_program(4), "upgrade", "api", new_chart, "-n", "shop")
    assert "field is immutable" in upgrade.stderr
