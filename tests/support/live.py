"""Objects, and runs of the command, for tests against a live control plane."""

import json

from tests.support.cli import rehearse


def use(plane, monkeypatch, user="admin", *, cluster=None, credentials=None, namespace=None):
    """Make the plane the current context, with these settings in place of the kubeconfig's own."""
    config = json.loads(plane.kubeconfig_for(user).read_text())
    config["clusters"][0]["cluster"].update(cluster or {})
    config["users"][0]["user"] = credentials or config["users"][0]["user"]
    config["contexts"][0]["context"].update({"namespace": namespace} if namespace else {})
    path = plane.folder / "in-use.kubeconfig"
    path.write_text(json.dumps(config))
    monkeypatch.delenv("KUBECTL_PATH", raising=False)
    for name, value in {"KUBECONFIG": path, "PATH": plane.env["PATH"], "HOME": plane.folder}.items():
        monkeypatch.setenv(name, str(value))


def as_list(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)})


def apply(plane, *objects):
    done = plane.kubectl("apply", "--validate=false", "-f", "-", input=as_list(objects))
    assert done.returncode == 0, done.stderr


def check(folder, objects, *flags, output="json"):
    (folder / "input.json").write_text(as_list(objects))
    return rehearse("-f", "input.json", "-o", output, *flags, cwd=folder)


def actions(result):
    return {step["object"]["name"]: step["action"] for step in result.report["plan"]}


def findings(result):
    return {
        (found["rule"], found["severity"], found["object"]["name"]) for found in result.report["findings"]
    }


def named(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config_map(name, namespace=None, value="1"):
    return named("v1", "ConfigMap", name, namespace, data={"key": value})


def deployment(name, namespace=None, *, app="web", image="web:1"):
    template = {
        "metadata": {"labels": {"app": app}},
        "spec": {"containers": [{"name": "web", "image": image}]},
    }
    spec = {"selector": {"matchLabels": {"app": app}}, "template": template}
    return named("apps/v1", "Deployment", name, namespace, spec=spec)
