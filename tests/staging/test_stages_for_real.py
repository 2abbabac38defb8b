"""apply.sh against a real API server, with a real webhook that starts late."""

import json
import shutil
import time
from contextlib import ExitStack

import pytest

from kube_rehearse.manifests.syntax.writing import yaml_document
from kube_rehearse.manifests.text import parse_documents
from tests.support import real_apply
from tests.support.cli import rehearse
from tests.support.control_plane import free_port
from tests.support.controllers import eventually, repeating, set_status
from tests.support.scenarios import FIXTURES, all_scenarios, load_scenario
from tests.support.webhook_server import allowing, make_certificate, webhook_server

pytestmark = pytest.mark.real

RULES = {
    "crd-not-established",
    "namespace-missing",
    "webhook-not-ready",
    "webhook-deadlock",
    "conversion-webhook-not-ready",
    "conversion-webhook-deadlock",
}
# The backend is not in the input, or cannot start.
INCURABLE = (
    "webhooks/installed-and-down",
    "webhooks/conversion-backend-down",
    "webhooks/conversion-for-a-manager",
    "staging/true-cycle",
    "webhooks/blocks-its-own-certificate",
    "webhooks/blocks-its-own-repair",
)
SCENARIOS = [
    scenario
    for scenario in all_scenarios()
    if scenario.applier in ("kubectl", "server-side")
    and scenario.expect
    and {expected["rule"] for expected in scenario.expect} <= RULES
    and str(scenario) not in INCURABLE
]
BACKENDS = {"edge": ("default", "edge"), "guard": ("default", "guard")}
ROLLOUT_SECONDS, ENDPOINT_SECONDS = 0.7, 0.7
# What must have met the webhook, and not have slipped in ahead of it.
INTERCEPTED = {
    "webhooks/arrives-with-its-subjects": {"early", "first", "second"},
    "webhooks/only-pod-is-recreated": {"settings"},
    "staging/operator-first-install": {"shop", "blog", "settings", "web"},
    "staging/backend-comes-back": {"settings"},
    "staging/true-cycle--broken": {"settings"},
}


class LateBackend:
    """Stands in for a backend's pods. It is down while its Deployment rolls, and for a moment after."""

    def __init__(self, folder):
        names = [
            f"{name}.{namespace}.svc" for name, namespaces in BACKENDS.items() for namespace in namespaces
        ]
        self.folder, self.port, self.bundle = folder, free_port(), make_certificate(folder, *names)
        self.admitted, self.stored_while_rolling = set(), []
        self.serving, self.is_up = ExitStack(), False

    def roll_out(self, plane):
        for deployment in plane.request("GET", "/apis/apps/v1/deployments")[1]["items"]:
            metadata = deployment["metadata"]
            found, service = plane.request(
                "GET", f"/api/v1/namespaces/{metadata['namespace']}/services/{metadata['name']}"
            )
            if found == 200 and deployment["status"].get("observedGeneration") != metadata["generation"]:
                self._restart(plane, deployment, service["spec"]["clusterIP"])

    def _restart(self, plane, deployment, address):
        self.serving.close()
        time.sleep(ROLLOUT_SECONDS)
        crds = plane.request("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions")[1]["items"]
        self.stored_while_rolling = [version for crd in crds for version in crd["status"]["storedVersions"]]
        status = dict.fromkeys(real_apply.READY_COUNTS["deployments"], deployment["spec"]["replicas"])
        status["observedGeneration"] = deployment["metadata"]["generation"]
        set_status(plane, "/apis/apps/v1", "deployments", deployment, status)
        time.sleep(ENDPOINT_SECONDS)
        self.serving.enter_context(webhook_server(self.folder, self._respond, (address, self.port)))
        self.is_up = True

    def _respond(self, request):
        if version := request.get("desiredAPIVersion"):
            converted = [{**item, "apiVersion": version} for item in request["objects"]]
            return {"result": {"status": "Success"}, "convertedObjects": converted}
        if not request["dryRun"]:
            self.admitted.add(request["name"])
        return allowing()

    def wired(self, value):
        """Manifests whose webhooks trust this backend, and reach it on a port that needs no privilege."""
        if isinstance(value, list):
            return [self.wired(item) for item in value]
        if value == {"port": 443}:
            return {"port": self.port}
        if isinstance(value, dict) and value.keys() == {"service"}:
            return {"service": {**value["service"], "port": self.port}, "caBundle": self.bundle}
        return {key: self.wired(item) for key, item in value.items()} if isinstance(value, dict) else value


def wired_copy(scenario, backend, folder):
    shutil.copytree(scenario.folder, folder)
    for path in set(folder.glob("*.yaml")) - {folder / "scenario.yaml"}:
        documents = parse_documents(path.read_text(), path.name)
        path.write_text("".join(map(yaml_document, backend.wired(documents))))
    copy = load_scenario(folder)
    copy.backends = "down"
    if copy.state:
        copy.setup = [{"applier": copy.applier, "files": [copy.state[-1]]}]
    return copy


@pytest.fixture
def cluster(plane, monkeypatch):
    for name in ("KUBECONFIG", "PATH", "HOME"):
        monkeypatch.setenv(name, plane.env[name])
    return plane


@pytest.mark.parametrize("original", SCENARIOS, ids=str)
def test_the_script_applies_on_the_first_try(cluster, original, tmp_path):
    backend, out = LateBackend(tmp_path), tmp_path / "a, 'b' $c"
    scenario = wired_copy(original, backend, tmp_path / "input")
    with backend.serving, repeating(cluster, backend.roll_out):
        real_apply.set_up(cluster, scenario)
        if any(
            "kind: Deployment" in (scenario.folder / f).read_text()
            for s in scenario.setup
            for f in s["files"]
        ):
            eventually(lambda: backend.is_up)
        arguments = scenario.arguments(["--context=test"])
        ordered = rehearse("order", "--out", out, *arguments, cwd=scenario.folder)
        assert ordered.status == 0, ordered

        done = cluster.run(out / "apply.sh")

        assert done.returncode == 0, done.stderr
        plan = rehearse("-o", "json", *arguments, cwd=scenario.folder).report["plan"]
    assert {step["action"] for step in plan} == {"unchanged"}
    assert backend.admitted == INTERCEPTED.get(str(original), set())
    if str(original) == "incidents/4-webhook":
        assert backend.stored_while_rolling == ["v1alpha1"]


def test_the_printed_command_breaks_a_cycle(cluster, tmp_path):
    scenario = load_scenario(FIXTURES / "staging/true-cycle")
    real_apply.set_up(cluster, scenario)
    arguments = ("order", "--out", tmp_path, *scenario.arguments([]))
    stuck = rehearse(*arguments, cwd=scenario.folder)
    assert stuck.status == 1

    assert cluster.run("sh", "-c", stuck.out.splitlines()[-1]).returncode == 0

    real_apply.let_caches_catch_up(cluster)
    assert rehearse(*arguments, cwd=scenario.folder).status == 0
    assert cluster.run(tmp_path / "apply.sh").returncode == 0


def test_kubectl_reads_back_what_is_written(cluster):
    texts = [
        "y",
        "No",
        "0o17",
        "1_0",
        "0644",
        "1e3",
        "~",
        "",
        "<<",
        "=",
        "2001-01-01",
        "1:30",
        "a: b",
        "a:",
        "#",
    ]
    texts += [
        "a\n---\n\n b\n",
        "a\nb",
        "\n",
        " a\n",
        "a \nb\n\n",
        "\x00\x85\u2028\ufeff\x7f\t\r",
        "é😀",
        "k" * 2000,
    ]
    values = {"keys": dict.fromkeys(texts, 1), "items": [texts, [], {}, [[None]], 1.5, 1e30, -(2**63), True]}
    body = {"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "a"}, "spec": values}

    done = cluster.kubectl(
        "label", "--local", "--filename=-", "--output=json", "a=b", input=yaml_document(body)
    )

    assert json.loads(done.stdout)["spec"] == values
