"""Small valid workloads, and the model's answer to a write of one."""

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import with_value
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from kube_rehearse.server.merge.json_merge import apply_patch

TEMPLATE = ("spec", "template")
SELECTOR = {"selector": {"matchLabels": {"app": "a"}}}
# API version, the path to the pod template, and the rest of the spec.
KINDS = {
    "Deployment": ("apps/v1", TEMPLATE, SELECTOR),
    "StatefulSet": ("apps/v1", TEMPLATE, SELECTOR),
    "DaemonSet": ("apps/v1", TEMPLATE, SELECTOR),
    "ReplicaSet": ("apps/v1", TEMPLATE, SELECTOR),
    "Job": ("batch/v1", TEMPLATE, {}),
    "CronJob": ("batch/v1", ("spec", "jobTemplate", *TEMPLATE), {"schedule": "@daily"}),
    "ReplicationController": ("v1", TEMPLATE, {}),
    "PodTemplate": ("v1", ("template",), None),
    "Pod": ("v1", (), {}),
}


def workload(kind, *, container=None, pod=None, template=None, spec=None, metadata=None):
    """Each part is laid over the object's own. A null removes a field of it, and is otherwise kept."""
    api_version, path, own = KINDS[kind]
    restart = {"restartPolicy": "Never"} if "Job" in kind else {}
    pod_spec = {"containers": [{"name": "main", "image": "app:1", **(container or {})}], **restart}
    body = {"apiVersion": api_version, "kind": kind} | ({} if own is None else {"spec": own})
    body = with_value(body, (*path, "metadata"), laid_over({"labels": {"app": "a"}}, template))
    body = with_value(body, (*path, "spec"), laid_over(pod_spec, pod))
    body = laid_over(body, {"metadata": {"name": "a", "namespace": "default"} | (metadata or {})})
    return laid_over(body, spec and {"spec": spec})


def laid_over(base, top):
    merged = dict(base)
    for key, value in (top or {}).items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = laid_over(base[key], value) if both else value
    return merged


def write(manifest, live=None, *, version=(1, 34), basis=Basis.SNAPSHOT, others=()):
    """A create, or with `live` a merge patch."""
    state = ClusterState(basis, complete=basis is not Basis.BASE, version=version)
    for body in filter(None, (*others, live)):
        state.put(id_of(body), body)
    server = ApiServer(state)
    resource = server.catalog.map(manifest["apiVersion"], manifest["kind"]).resource
    request = Request(resource, id_of(manifest), manifest, "test")
    if live is None:
        return server.create(request, manifest)
    return server.replace(request, live, apply_patch(live, manifest))
