"""A real mutating webhook rewrites images and injects a sidecar and a toleration."""

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import deployment, write
from tests.support.real_apply import let_caches_catch_up
from tests.support.webhook_server import allowing, make_certificate, webhook_server

pytestmark = pytest.mark.real

MIRROR = "mirror.example.com/"
TOLERATION = {"key": "injected", "operator": "Exists"}


def rewrite(request):
    pod = request["object"]["spec"]["template"]["spec"]
    containers = [{**c, "image": MIRROR + c["image"].removeprefix(MIRROR)} for c in pod["containers"]]
    if not any(container["name"] == "sidecar" for container in containers):
        containers.insert(0, {"name": "sidecar", "image": f"{MIRROR}sidecar:1"})
    tolerations = [t for t in pod["tolerations"] if t != TOLERATION] + [TOLERATION]
    changed = {**pod, "containers": containers, "tolerations": tolerations}
    return allowing([{"op": "replace", "path": "/spec/template/spec", "value": changed}])


def workloads(image):
    web = deployment(image=image)
    web["spec"]["template"]["spec"]["tolerations"] = [{"key": "own", "operator": "Exists"}]
    pod = {**web["spec"]["template"]["spec"], "restartPolicy": "Never"}
    return web, {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "once"},
        "spec": {"template": {"spec": pod}},
    }


@pytest.fixture
def mutating_plane(plane, tmp_path, monkeypatch):
    bundle = make_certificate(tmp_path)
    with webhook_server(tmp_path, rewrite) as url:
        webhook = {
            "name": "rewrite.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": url, "caBundle": bundle},
            "rules": [
                {
                    "apiGroups": ["*"],
                    "apiVersions": ["v1"],
                    "operations": ["*"],
                    "resources": ["deployments", "jobs"],
                }
            ],
        }
        path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
        assert plane.request("POST", path, {"metadata": {"name": "rewrite"}, "webhooks": [webhook]})[0] == 201
        let_caches_catch_up(plane)
        for name in ("KUBECONFIG", "PATH"):
            monkeypatch.setenv(name, plane.env[name])
        yield plane


@pytest.mark.parametrize("flags", [[], ["--server-side"]], ids=["client-side", "server-side"])
def test_only_the_authors_changes_restart_or_are_refused(mutating_plane, tmp_path, flags):
    def rehearse_then_apply(image):
        file = write(tmp_path / "app.json", *workloads(image))
        plan = rehearse("-f", file, "-o", "json", *flags).report["plan"]
        applied = mutating_plane.kubectl("apply", "-f", file, *flags).returncode == 0
        live = mutating_plane.request("GET", "/apis/apps/v1/namespaces/default/deployments/web")[1]
        assert live["spec"]["template"]["spec"]["containers"][0]["name"] == "sidecar"
        return [(step["action"], step["restarts"]) for step in plan], applied, live["spec"]["template"]

    _, _, first = rehearse_then_apply("example.com/web:1")
    assert rehearse_then_apply("example.com/web:1") == ([("unknown", False)] * 2, True, first)
    plan, applied, template = rehearse_then_apply("example.com/web:2")
    assert (plan, applied) == ([("update", True), ("reject", False)], False)
    assert template != first
