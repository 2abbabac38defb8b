"""Small objects, and a way to replay them under Argo CD or Flux with no files."""

import json

from kube_rehearse.engine.replaying import replay
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.appliers import profile_named
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions


def cluster(*bodies):
    state = ClusterState(Basis.SNAPSHOT, complete=True, version=(1, 34))
    for body in bodies:
        state.put(id_of(body), body)
    return state


def run(applier, bodies, state=None, application=None, **options):
    dialect = profile_named(applier).dialect
    loaded = read_text("".join(f"---\n{json.dumps(body)}\n" for body in bodies), "input.yaml", dialect)
    options = ApplyOptions(applier, **options)
    return replay(loaded, options, state or cluster(), application, track_fields=True)


def plan(rehearsal):
    return [f"{step.action} {step.id.name}" for step in rehearsal.steps]


def reasons(rehearsal):
    return [(r.reason.name, r.force.name) for step in rehearsal.steps for r in step.refusals]


def stored(rehearsal, name):
    (body,) = (
        b for objects in rehearsal.after.kinds.values() for key, b in objects.items() if key.name == name
    )
    return body


def thing(api_version, kind, name, annotations=None, namespace="default", **fields):
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config(name, annotations=None, namespace="default", **data):
    return thing("v1", "ConfigMap", name, annotations, namespace, data=data or {"a": "b"})


def namespace(name, annotations=None):
    return thing("v1", "Namespace", name, annotations, None)


def deployment(name, annotations=None, app="web", **spec):
    template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "c", "image": "i:1"}]}}
    spec = {"selector": {"matchLabels": {"app": app}}, "template": template, **spec}
    return thing("apps/v1", "Deployment", name, annotations, spec=spec)


def job(name, annotations=None, image="i:1"):
    pod = {"restartPolicy": "Never", "containers": [{"name": "c", "image": image}]}
    return thing("batch/v1", "Job", name, annotations, spec={"template": {"spec": pod}})


def widget_crd(annotations=None):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    kind = "CustomResourceDefinition"
    return thing("apiextensions.k8s.io/v1", kind, "widgets.example.com", annotations, None, spec=spec)


def widget(name, annotations=None):
    return thing("example.com/v1", "Widget", name, annotations)


def widget_webhook(backend_annotations=None):
    """A fail-closed webhook on Widgets, with its Service and Deployment."""
    webhook = {
        "name": "widgets.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": "default", "name": "guard-service"}},
        "rules": [
            {
                "apiGroups": ["example.com"],
                "apiVersions": ["v1"],
                "resources": ["widgets"],
                "operations": ["*"],
            }
        ],
    }
    kind = "ValidatingWebhookConfiguration"
    return [
        thing("admissionregistration.k8s.io/v1", kind, "guard", None, None, webhooks=[webhook]),
        thing(
            "v1", "Service", "guard-service", spec={"selector": {"app": "guard"}, "ports": [{"port": 443}]}
        ),
        deployment("guard-pods", backend_annotations, app="guard"),
    ]
