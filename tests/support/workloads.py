"""Workloads and their surroundings, for tests of what happens after the server has accepted them."""

from tests.support.manifests import deployment

HELM3 = ("--applier", "helm3", "--release", "demo")
HELM4 = ("--applier", "helm4", "--release", "demo")


def thing(api_version, kind, name, annotations=None, **fields):
    metadata = {"name": name, **({"annotations": annotations} if annotations else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def workload(name="web", *, kind="Deployment", pod=None, spec=None, **settings):
    body = deployment(name, **settings)
    body["spec"]["template"]["spec"] |= pod or {}
    return {**body, "kind": kind, "spec": body["spec"] | (spec or {})}


def job(name="migrate", *, annotations=None, pod=None, container=None):
    spec = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "m:1", **(container or {})}]}
    return thing("batch/v1", "Job", name, annotations, spec={"template": {"spec": spec | (pod or {})}})


def node(name="one", labels=None, **spec):
    body = thing("v1", "Node", name, spec=spec, status={"allocatable": {"cpu": "4", "memory": "8Gi"}})
    body["metadata"]["labels"] = {"kubernetes.io/hostname": name, **(labels or {})}
    return body


def reading(secret, key=None):
    """The fields of a container that reads a Secret."""
    if key is None:
        return {"envFrom": [{"secretRef": {"name": secret}}]}
    return {"env": [{"name": "X", "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}]}


def secret(name, *keys, annotations=None):
    return thing("v1", "Secret", name, annotations, data=dict.fromkeys(keys, "eA=="))


def operator(resource, *verbs):
    """A workload with these rights, its account, its Role and its binding."""
    rbac = "rbac.authorization.k8s.io"
    role = {"apiGroup": rbac, "kind": "Role", "name": "operator"}
    return [
        thing("v1", "ServiceAccount", "operator"),
        thing(
            f"{rbac}/v1",
            "Role",
            "operator",
            rules=[{"apiGroups": [""], "resources": [resource], "verbs": verbs}],
        ),
        thing(
            f"{rbac}/v1",
            "RoleBinding",
            "operator",
            roleRef=role,
            subjects=[{"kind": "ServiceAccount", "name": "operator"}],
        ),
        workload("operator", pod={"serviceAccountName": "operator"}),
    ]


def definition(group, kind):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": versions}
    return thing(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{names['plural']}.{group}", spec=spec
    )


def severities(findings):
    return [finding["severity"] for finding in findings]
