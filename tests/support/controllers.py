"""The real kube-controller-manager, and stand-ins for what would run beside it."""

import subprocess
import threading
import time
from contextlib import contextmanager

from tests.support.control_plane import ControlPlane
from tests.support.programs import kubernetes_program

CONTROLLERS = "deployment,replicaset,statefulset,daemonset,job,garbagecollector,serviceaccount,pvc-protection"
MERGE = "application/merge-patch+json"
RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


@contextmanager
def running(plane, program, *flags):
    """kube-controller-manager or kube-scheduler, with no port open."""
    command = [kubernetes_program(program, plane.version), f"--kubeconfig={plane.kubeconfig}", *flags]
    command += ["--secure-port=0", "--leader-elect=false", "--kube-api-qps=200"]
    with (
        (plane.folder / f"{program}.log").open("w") as log,
        subprocess.Popen(command, env=plane.env, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.kill()


@contextmanager
def controller_manager(plane):
    """With no scheduler. Pods become ready, and the claims of StatefulSets, which have labels, bound."""
    with (
        running(plane, "kube-controller-manager", f"--controllers={CONTROLLERS}"),
        repeating(plane, _start_pods),
    ):
        yield


@contextmanager
def repeating(plane, work, every=0.1):
    """Calls `work(plane)` over and over in a thread, which has a connection of its own."""
    own, stop = ControlPlane(plane.folder, plane.port, plane.version, plane.store), threading.Event()

    def loop():
        while not stop.wait(every):
            work(own)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def eventually(holds, seconds=90):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.1)


def add_node(plane):
    plane.request("POST", "/api/v1/nodes", {"metadata": {"name": "one"}})
    plane.request("PATCH", "/api/v1/nodes/one", {"spec": {"taints": None}}, MERGE)


def set_status(plane, root, plural, item, status):
    metadata = item["metadata"]
    path = f"{root}/namespaces/{metadata['namespace']}/{plural}/{metadata['name']}/status"
    plane.request("PATCH", path, {"status": status}, MERGE)


def _start_pods(plane):
    for claim in plane.request("GET", "/api/v1/persistentvolumeclaims")[1]["items"]:
        if claim["status"]["phase"] == "Pending" and claim["metadata"].get("labels"):
            status = {"phase": "Bound", "capacity": claim["spec"]["resources"]["requests"]}
            set_status(plane, "/api/v1", "persistentvolumeclaims", claim, status)
    for pod in plane.request("GET", "/api/v1/pods?fieldSelector=status.phase=Pending")[1]["items"]:
        set_status(plane, "/api/v1", "pods", pod, RUNNING)
