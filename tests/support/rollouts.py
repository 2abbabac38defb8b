"""The real workload, quota and volume controllers and the real scheduler. Nodes are only data.

with running_controllers(plane):
    add_nodes(plane)
    plane.kubectl("apply", ...)
    stalled = settle(plane)
"""

import time
from contextlib import contextmanager

from kube_rehearse.model.objects import ObjectId
from tests.support.controllers import CONTROLLERS, MERGE, RUNNING, repeating, running, set_status

MORE_CONTROLLERS = "resourcequota,root-ca-cert-publisher,persistentvolume-binder,replicationcontroller"
CAPACITY = {"cpu": "16", "memory": "64Gi", "ephemeral-storage": "200Gi", "pods": "110"}
NOT_READY = "node.kubernetes.io/not-ready"
WORKLOADS = {"Deployment": "apps", "StatefulSet": "apps", "DaemonSet": "apps", "Job": "batch"}
WATCHED = ("Pod", "PersistentVolumeClaim", "ResourceQuota", "ServiceAccount", "Namespace", "Node")
EVENTS = {"pods-refused": "FailedCreate", "pods-unschedulable": "FailedScheduling"}
# Seconds without a change. A stall must outlast the scheduler's first back-offs.
AT_REST, STALLED = 1, 5


@contextmanager
def running_controllers(plane):
    """Neither program opens a port. A stand-in plays the kubelets and the storage drivers."""
    manager = (f"--controllers={CONTROLLERS},{MORE_CONTROLLERS}", "--pvclaimbinder-sync-period=1s")
    with (
        running(plane, "kube-controller-manager", *manager, f"--flex-volume-plugin-dir={plane.folder}/flex"),
        running(plane, "kube-scheduler"),
        repeating(plane, _stand_in, every=0.3),
    ):
        settle(plane)
        yield


def add_nodes(plane, zones="abc"):
    """One in each zone, with 16 CPUs and 64Gi. So has an applied Node that states no capacity."""
    for zone in zones:
        labels = {"kubernetes.io/hostname": f"node-{zone}", "topology.kubernetes.io/zone": f"zone-{zone}"}
        labels |= {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
        plane.request("POST", "/api/v1/nodes", {"metadata": {"name": f"node-{zone}", "labels": labels}})


def settle(plane, seconds=180):
    """Waits until the controllers have nothing to do, and every quota has its usage.

    Returns each workload that cannot finish, with `FailedCreate` or `FailedScheduling` and the message.
    """
    deadline, seen, changed_at, retried = time.monotonic() + seconds, None, 0, False
    while time.monotonic() < deadline:
        found = {kind: _items(plane, kind) for kind in (*WORKLOADS, "ReplicaSet", *WATCHED)}
        now = [(one["metadata"]["uid"], one.get("status")) for items in found.values() for one in items]
        if now != seen or _is_work_due(found):
            seen, changed_at, retried = now, time.monotonic(), False
        unfinished = [(kind, one) for kind in WORKLOADS for one in found[kind] if not _is_finished(kind, one)]
        quiet = time.monotonic() - changed_at
        if quiet >= AT_REST and not unfinished:
            return {}
        if quiet >= AT_REST and not retried:
            _retry_creations(plane)
            retried = True
        if quiet >= STALLED:
            stalled = {_id(kind, one): _why_stalled(plane, one, found) for kind, one in unfinished}
            if all(stalled.values()):
                return stalled
        time.sleep(0.4)
    raise AssertionError("the controllers did not come to rest")


def _items(plane, kind):
    group = "apps" if kind == "ReplicaSet" else WORKLOADS.get(kind)
    return plane.request("GET", f"{f'/apis/{group}' if group else '/api'}/v1/{kind.lower()}s")[1]["items"]


def _id(kind, item):
    return ObjectId(WORKLOADS[kind], kind, item["metadata"]["namespace"], item["metadata"]["name"])


def _is_work_due(found):
    accounts = sum(one["metadata"]["name"] == "default" for one in found["ServiceAccount"])
    quotas = ((one["status"].get("used", {}), one["spec"].get("hard", {})) for one in found["ResourceQuota"])
    return (
        accounts < len(found["Namespace"])
        or any(used.keys() != hard.keys() for used, hard in quotas)
        or any("deletionTimestamp" in pod["metadata"] or _is_starting(pod) for pod in found["Pod"])
    )


def _is_starting(pod):
    return "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending"


def _is_finished(kind, workload):
    spec, status = workload["spec"], workload["status"]
    if kind == "Job":
        return spec["suspend"] or "completionTime" in status
    wanted, counts = spec.get("replicas"), ("replicas", "updatedReplicas", "availableReplicas")
    if kind == "DaemonSet":
        wanted, counts = status["desiredNumberScheduled"], ("updatedNumberScheduled", "numberAvailable")
    is_seen = status.get("observedGeneration") == workload["metadata"]["generation"]
    return is_seen and all(status.get(count, 0) == wanted for count in counts)


def _failed_creations(plane):
    return plane.request("GET", "/api/v1/events?fieldSelector=reason=FailedCreate")[1]["items"]


def _retry_creations(plane):
    """A controller backs off for minutes after refusals, unless its object is touched."""
    for owner in {e["involvedObject"]["uid"]: e["involvedObject"] for e in _failed_creations(plane)}.values():
        path = f"/apis/{owner['apiVersion']}/namespaces/{owner['namespace']}/{owner['kind'].lower()}s"
        for value in ("now", None):
            plane.request(
                "PATCH", f"{path}/{owner['name']}", {"metadata": {"annotations": {"retry": value}}}, MERGE
            )


def _why_stalled(plane, workload, found):
    def is_owned(item):
        return any(owner["uid"] in uids for owner in item["metadata"].get("ownerReferences", ()))

    uids = {workload["metadata"]["uid"]}
    uids |= {
        one["metadata"]["uid"] for one in found["ReplicaSet"] if is_owned(one) and one["spec"]["replicas"]
    }
    for pod in filter(is_owned, found["Pod"]):
        for condition in pod["status"].get("conditions", ()):
            if condition.get("reason") == "Unschedulable":
                return "FailedScheduling", condition["message"]
    events = (event for event in _failed_creations(plane) if event["involvedObject"]["uid"] in uids)
    return next((("FailedCreate", event["message"]) for event in events), None)


def _stand_in(plane):
    for kind, play in (("Node", _register), ("Pod", _run), ("PersistentVolumeClaim", _provision)):
        for item in _items(plane, kind):
            play(plane, item)


def _register(plane, node):
    path, taints = f"/api/v1/nodes/{node['metadata']['name']}", node["spec"].get("taints", [])
    if (lasting := [taint for taint in taints if taint["key"] != NOT_READY]) != taints:
        status = {"capacity": node["status"].get("capacity", CAPACITY)}
        plane.request("PATCH", f"{path}/status", {"status": status}, MERGE)
        plane.request("PATCH", path, {"spec": {"taints": lasting}}, MERGE)


def _run(plane, pod):
    """A pod is ready as soon as it is scheduled, and gone as soon as it is deleted. A Job's succeeds."""
    metadata = pod["metadata"]
    if "deletionTimestamp" in metadata:
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
        plane.request(
            "DELETE", f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}", options
        )
    elif _is_starting(pod):
        conditions = [
            {**one, "lastTransitionTime": metadata["creationTimestamp"]} for one in RUNNING["conditions"]
        ]
        set_status(plane, "/api/v1", "pods", pod, {**RUNNING, "conditions": conditions})
    elif pod["status"]["phase"] == "Running" and "job-name" in metadata.get("labels", {}):
        set_status(plane, "/api/v1", "pods", pod, {"phase": "Succeeded", "conditions": None})


def _provision(plane, claim):
    metadata, spec = claim["metadata"], claim["spec"]
    driver = metadata.get("annotations", {}).get("volume.kubernetes.io/storage-provisioner")
    if driver not in (None, "kubernetes.io/no-provisioner") and "volumeName" not in spec:
        volume = {key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode")}
        volume["capacity"] = spec["resources"]["requests"]
        volume["claimRef"] = {key: metadata[key] for key in ("namespace", "name", "uid")}
        volume["csi"] = {"driver": driver, "volumeHandle": metadata["uid"]}
        body = {"metadata": {"name": f"pvc-{metadata['uid']}"}, "spec": volume}
        plane.request("POST", "/api/v1/persistentvolumes", body)
