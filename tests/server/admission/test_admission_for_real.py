import json

import pytest

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.steps import Action
from kube_rehearse.server.api import ApiServer
from tests.conformance.admission.compare import Client, listed, predict
from tests.conformance.admission.objects import thing
from tests.support.cli import rehearse
from tests.support.kubectl_replay import state_of

pytestmark = pytest.mark.real


def test_which_of_its_own_objects_the_server_refuses_to_delete(plane):
    stock = listed(plane, "v1", "Namespace") + listed(plane, "scheduling.k8s.io/v1", "PriorityClass")
    server, client = ApiServer(state_of(*stock)), Client(plane)
    refused = {id_of(one) for one in stock if client.send(one | {"delete": 1}, dry_run=True)[0] >= 400}
    predicted = {
        id_of(one) for one in stock if server.delete(id_of(one), one["apiVersion"]).action is Action.REJECT
    }
    assert predicted == refused
    assert 0 < len(refused) < len(stock)


@pytest.mark.parametrize(
    "label", ["enforce=strict", "warn=baseline", "audit-version=1.30", "enforce-version=v1.30", "other=any"]
)
def test_pod_security_labels_of_a_namespace(plane, label):
    body = thing("v1", "Namespace", "shop", dict([f"pod-security.kubernetes.io/{label}".split("=")]))
    is_refused = predict(ApiServer(state_of()), body, dry_run=True).action is Action.REJECT
    assert is_refused == (Client(plane).send(body, dry_run=True)[0] >= 400)


def test_a_snapshot_holds_only_what_scheduling_needs_of_a_node(plane, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(plane.kubeconfig))
    node = thing("v1", "Node", "a", {"zone": "a"}, status={"allocatable": {"cpu": "2"}})
    plane.request("POST", "/api/v1/nodes", node)

    def saved():
        assert rehearse("snapshot", tmp_path / "s.json").status == 0
        objects = (entry["object"] for entry in json.loads((tmp_path / "s.json").read_text())["objects"])
        return next(body for body in objects if body["kind"] == "Node")

    first = saved()
    heartbeat = {"metadata": {"annotations": {"a": "b"}}, "status": {"images": [{"names": ["web"]}]}}
    plane.request("PATCH", "/api/v1/nodes/a/status", heartbeat, "application/merge-patch+json")
    assert (saved(), first["status"], first["metadata"]["labels"]) == (first, node["status"], {"zone": "a"})
