"""Small GitOps repositories, and what `init` makes of them."""

import json
import subprocess

from kube_rehearse.manifests.text import parse_documents
from tests.support.cli import rehearse
from tests.support.trees import write_tree

OWN_URL = "https://git.example.com/shop/deploy.git"


def documents(*bodies):
    return "".join(f"---\n{json.dumps(body)}\n" for body in bodies)


def application(name, url=OWN_URL, **source):
    spec = {"source": {"repoURL": url, **source}, "destination": {"namespace": "shop"}}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name},
        "spec": spec,
    }


def flux_kustomization(name, path, *depends_on, source="own", **spec):
    spec |= {"path": path, "sourceRef": {"kind": "GitRepository", "name": source}}
    spec |= {"dependsOn": [{"name": other} for other in depends_on]} if depends_on else {}
    metadata = {"name": name, "namespace": "flux-system"}
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": metadata,
        "spec": spec,
    }


def git(root, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", "-C", root, *identity, *arguments], check=True, capture_output=True)


def initialised(root, files):
    """The targets that `init` writes for these files, and what it says."""
    write_tree(files, root)
    result = rehearse("init", cwd=root)
    assert (result.status, result.out) == (0, ""), result.err
    assert rehearse("targets", cwd=root).status == 0
    (config,) = parse_documents((root / ".rehearse.yaml").read_bytes(), "config")
    return config["targets"], result.err


def planned(root, *arguments):
    """The names of the objects that each target applies."""
    names = {}
    for step in rehearse("-o", "json", *(arguments or ["--offline"]), cwd=root).report["plan"]:
        names.setdefault(step["target"], []).append(step["object"]["name"])
    return names
