"""The flux program as a stand-in for kustomize-controller: both build and apply through fluxcd/pkg."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from kube_rehearse.manifests.text import parse_documents
from tests.support.contents import api_path
from tests.support.programs import conda_program

CONTROLLER, PROGRAM = "kustomize-controller", "flux"
OWNER_LABELS = {
    "kustomize.toolkit.fluxcd.io/name": "unnamed",
    "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
}


@cache
def flux_program():
    return conda_program("flux", "flux", "flux=2.8")


@cache
def kustomize_program():
    return conda_program("kustomize", "kustomize", "kustomize=5.8")


def kustomization(**spec):
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "unnamed", "namespace": "flux-system"},
        "spec": {
            "interval": "1m",
            "prune": False,
            "sourceRef": {"kind": "GitRepository", "name": "r"},
            **spec,
        },
    }


def flux_build(folder, body, *more_flags):
    """The finished process. The program writes to the folder while it builds."""
    with tempfile.TemporaryDirectory() as temporary:
        file = Path(temporary, "kustomization.json")
        file.write_text(json.dumps(body))
        name, namespace = body["metadata"]["name"], body["metadata"]["namespace"]
        flags = [f"--namespace={namespace}", f"--path={folder}", f"--kustomization-file={file}"]
        command = [
            flux_program(),
            "build",
            "kustomization",
            name,
            *flags,
            *more_flags,
            "--dry-run",
            "--strict-substitute",
        ]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)


def flux_apply(plane, bodies):
    """`flux install` applies any kustomization, as the manager `flux`. It neither forces nor prunes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kustomization.yaml").write_text("resources: [all.yaml]")
        Path(folder, "all.yaml").write_text("".join(f"---\n{json.dumps(body)}\n" for body in bodies))
        command = [flux_program(), "install", f"--manifests={folder}", "--timeout=60s"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": plane.env}
        with subprocess.Popen(command, **options) as process:
            said = ""
            for line in process.stdout:
                # From here on it only waits for controllers, of which none run.
                if "verifying installation" in line:
                    process.kill()
                    return subprocess.CompletedProcess(command, 0, said, "")
                said += line
    return subprocess.CompletedProcess(command, 1, "", said)


def with_manager_renamed(body, old, new):
    entries = body["metadata"].get("managedFields", [])
    renamed = [{**entry, "manager": new} if entry["manager"] == old else entry for entry in entries]
    return {**body, "metadata": {**body["metadata"], "managedFields": renamed}}


def reconcile(plane, files, application_file=None):
    """Builds the files and applies them, and leaves the field manager that the controller would."""
    body = parse_documents(application_file.read_bytes(), "")[0] if application_file else kustomization()
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(files):
            Path(folder, f"{number}.yaml").write_bytes(file.read_bytes())
        built = flux_build(folder, body)
    if built.returncode:
        return built
    bodies = parse_documents(built.stdout, "")
    _rename_manager(plane, bodies, CONTROLLER, PROGRAM)
    done = flux_apply(plane, bodies)
    _rename_manager(plane, bodies, PROGRAM, CONTROLLER)
    return done


def _rename_manager(plane, bodies, old, new):
    for body in bodies:
        path = object_path(plane, body)
        status, live = plane.request("GET", path) if path else (404, None)
        if status == 200:
            patch = {
                "metadata": {
                    "managedFields": with_manager_renamed(live, old, new)["metadata"]["managedFields"]
                }
            }
            plane.request("PATCH", path, patch, "application/merge-patch+json")


def object_path(plane, body):
    """None if the kind is not served."""
    status, served = plane.request("GET", api_path(body["apiVersion"], None))
    for resource in served["resources"] if status == 200 else ():
        if resource["kind"] == body["kind"] and "/" not in resource["name"]:
            namespace = body["metadata"].get("namespace") if resource["namespaced"] else None
            return api_path(body["apiVersion"], resource["name"], namespace, body["metadata"]["name"])
    return None
