"""Plays a scenario on a real control plane, with the real kubectl and Helm."""

import re
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tests.support.contents import api_path
from tests.support.flux_program import reconcile
from tests.support.policy_cache import await_policies
from tests.support.programs import helm_program
from tests.support.rollouts import add_nodes, running_controllers, settle

KUBECTL_VERBS = {"kubectl": ["apply"], "server-side": ["apply", "--server-side"], "create": ["create"]}
READY_COUNTS = {
    "deployments": ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas"),
    "statefulsets": ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas"),
    "daemonsets": ("desiredNumberScheduled", "currentNumberScheduled", "numberReady", "numberAvailable"),
}
NODES = 3
# Writes of these reach the server's own caches a moment after they are stored.
TAKES_EFFECT_LATER = re.compile("customresourcedefinition|webhookconfiguration|storageclass|STATUS: ", re.I)


@contextmanager
def controllers_for(plane, scenario):
    if scenario.controllers:
        add_nodes(plane)
    with running_controllers(plane) if scenario.controllers else nullcontext():
        yield


def set_up(plane, scenario):
    for step in scenario.setup:
        done = run_step(plane, scenario, step)
        assert done.returncode == 0 or step.get("may-fail"), f"{step}: {done.stderr}"
        if TAKES_EFFECT_LATER.search(done.stdout):
            let_caches_catch_up(plane)
        if "admissionpolicy" in done.stdout:
            await_policies(plane)
        if scenario.controllers:
            settle(plane)
    if scenario.backends_up and not scenario.controllers:
        mark_backends_ready(plane)


def apply(plane, scenario):
    return run_step(
        plane, scenario, {"applier": scenario.applier, "files": scenario.files, "flags": scenario.flags}
    )


def run_step(plane, scenario, step):
    flags = [*step.get("flags", ()), *(["-n", scenario.namespace] if scenario.namespace else [])]
    if "kubectl" in step:
        return plane.kubectl(*step["kubectl"], *flags, cwd=scenario.folder)
    if step["applier"] == "flux":
        given = (
            scenario.folder / flags[flags.index("--application") + 1] if "--application" in flags else None
        )
        return reconcile(plane, [scenario.folder / name for name in step["files"]], given)
    if step["applier"] in KUBECTL_VERBS:
        files = [f"--filename={name}" for name in step["files"]]
        return plane.kubectl(*KUBECTL_VERBS[step["applier"]], *files, *flags, cwd=scenario.folder)
    with tempfile.TemporaryDirectory() as chart:
        write_chart(Path(chart), [(scenario.folder / name).read_text() for name in step["files"]])
        helm, release = helm_program(int(step["applier"][-1])), step.get("release", scenario.release)
        return plane.run(
            helm, "upgrade", "--install", release, chart, "--timeout=5s", *flags, cwd=scenario.folder
        )


def write_chart(folder, texts):
    """A chart that renders to these manifests. Those from a `# Source:` under crds/ go back there."""
    files = {"Chart.yaml": "{apiVersion: v2, name: fixture, version: 1.0.0}"}
    source = ""
    for number, document in enumerate(re.split(r"(?m)^---$", "\n---\n".join(texts))):
        source = next(iter(re.findall(r"(?m)^# Source: (.*)", document)), source)
        if "/crds/" in source and "/templates/" not in source:
            files[f"crds/{number:03}.yaml"] = document
        else:
            files[f"text/{number}"] = document
            files[f"templates/{number:03}.yaml"] = f'{{{{ .Files.Get "text/{number}" }}}}'
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def let_caches_catch_up(plane):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        crds = plane.request("GET", api_path("apiextensions.k8s.io/v1", "customresourcedefinitions"))[1][
            "items"
        ]
        if all(_is_established(crd) for crd in crds):
            break
        time.sleep(0.05)
    time.sleep(0.3)


def _is_established(crd):
    return any(
        c["type"] == "Established" and c["status"] == "True" for c in crd["status"]["conditions"] or ()
    )


def mark_backends_ready(plane):
    """No controller runs, so write what they would in a healthy cluster."""
    for plural, counts in READY_COUNTS.items():
        for workload in plane.request("GET", api_path("apps/v1", plural))[1]["items"]:
            metadata = workload["metadata"]
            path = api_path("apps/v1", plural, metadata["namespace"], metadata["name"])
            status = dict.fromkeys(counts, workload["spec"].get("replicas", NODES))
            plane.request("PATCH", f"{path}/status", {"status": status}, "application/merge-patch+json")
    for service in plane.request("GET", "/api/v1/services")[1]["items"]:
        metadata = service["metadata"]
        if service["spec"].get("selector"):
            # The server refuses loopback endpoints, and dials only the Service's own address.
            endpoints = {
                "metadata": {
                    "name": metadata["name"],
                    "labels": {"kubernetes.io/service-name": metadata["name"]},
                },
                "addressType": "IPv4",
                "endpoints": [{"addresses": ["192.0.2.1"]}],
            }
            plane.request(
                "POST", api_path("discovery.k8s.io/v1", "endpointslices", metadata["namespace"]), endpoints
            )


def templates_since(plane, workload, revision, original):
    """Every pod template that a workload has had since a revision of the store, in order."""
    metadata = workload["metadata"]
    path = api_path("apps/v1", f"{workload['kind'].lower()}s", metadata["namespace"])
    query = f"fieldSelector=metadata.name={metadata['name']}&resourceVersionMatch=Exact&resourceVersion="
    templates = [original["spec"]["template"]]
    for number in range(revision + 1, int(metadata["resourceVersion"]) + 1):
        for item in plane.request("GET", f"{path}?{query}{number}")[1]["items"]:
            if templates[-1] != item["spec"]["template"]:
                templates.append(item["spec"]["template"])
    return templates
