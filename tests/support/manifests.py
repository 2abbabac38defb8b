"""Small manifests for tests that are about something else."""

import json


def config_map(name="settings", data=None, **metadata):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, **metadata},
        "data": data or {"a": "b"},
    }


def deployment(
    name="web", *, selector=None, labels=None, image="example.com/web:1", container=None, **metadata
):
    selector = selector or {"app": name}
    template = {
        "metadata": {"labels": {**selector, **(labels or {})}},
        "spec": {"containers": [{"name": "main", "image": image, **(container or {})}]},
    }
    spec = {"selector": {"matchLabels": selector}, "template": template}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, **metadata},
        "spec": spec,
    }


def service(name, ports, **spec):
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name},
        "spec": {"ports": ports, **spec},
    }


def webhook_configuration(name, *, resources=("*",), kind="Validating", **settings):
    """Its backend is the Service of the same name."""
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": list(resources)}
    webhook = {
        "name": f"{name}.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": name, "namespace": "default"}},
        "rules": [rule],
        **settings,
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": f"{kind}WebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [webhook],
    }


def write(path, *objects):
    """One field to a line, so that each has a position of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(json.dumps(item, indent=1) for item in objects) + "\n")
    return path
