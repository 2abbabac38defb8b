"""Small Flux and Argo CD repositories at two revisions."""

import subprocess
from typing import NamedTuple

from kube_rehearse.manifests.syntax.writing import yaml_document
from tests.support.cli import rehearse
from tests.support.programs import helm_program
from tests.support.repository import Repository

URL = "https://git.example.com/acme/fleet.git"
CHARTS = "https://charts.example.com"
WEB_TEMPLATE = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: "{{ .Release.Name }}", tier: "{{ .Values.tier }}"}
  template:
    metadata:
      labels: {app: "{{ .Release.Name }}", tier: "{{ .Values.tier }}"}
    spec:
      containers: [{name: main, image: "example.com/web:{{ .Values.tag }}"}]
"""


def chart(version, values="tier: front\ntag: v1\n", name="web", **templates):
    """A chart's files. Each keyword is a further template."""
    return {
        "Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: {version}\n",
        "values.yaml": values,
        **{f"templates/{key}.yaml": text for key, text in {"web": WEB_TEMPLATE, **templates}.items() if text},
    }


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def custom(api_version, kind, name, namespace, spec):
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
    }


def cache_crd(scope="Namespaced"):
    schema = {
        "type": "object",
        "properties": {"spec": {"type": "object", "properties": {"size": {"type": "integer"}}}},
    }
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    spec = {
        "group": "example.com",
        "scope": scope,
        "names": {"kind": "Cache", "plural": "caches"},
        "versions": [version],
    }
    return custom("apiextensions.k8s.io/v1", "CustomResourceDefinition", "caches.example.com", None, spec)


def source(kind, name, namespace="flux-system", **spec):
    return custom("source.toolkit.fluxcd.io/v1", kind, name, namespace, {"interval": "1h", **spec})


def kustomization(name, path, **spec):
    own = {
        "interval": "1h",
        "path": path,
        "prune": True,
        "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
    }
    return custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", own | spec)


def helm_release(name, version="1.0.0", chart="web", **spec):
    reference = {"kind": "HelmRepository", "name": "acme", "namespace": "flux-system"}
    own = (
        {}
        if "chartRef" in spec
        else {"chart": {"spec": {"chart": chart, "version": version, "sourceRef": reference}}}
    )
    if isinstance(chart, dict):
        own = {"chart": {"spec": chart}}
    return custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shop", {"interval": "1h", **own, **spec})


def bootstrap(root="clusters/prod"):
    """A cluster's root, with the Namespace shop and a chart repository."""
    return {
        f"{root}/sync.yaml": [
            source("GitRepository", "flux-system", url=URL, ref={"branch": "main"}),
            kustomization("flux-system", f"./{root}"),
            source("HelmRepository", "acme", url=CHARTS),
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}},
        ]
    }


def as_text(files):
    """Each is text, an object, a list of objects, or None to delete the file."""
    listed = {name: [one] if isinstance(one, dict) else one for name, one in files.items()}
    return {
        name: "".join(map(yaml_document, one)) if isinstance(one, list) else one
        for name, one in listed.items()
    }


class Outcome(NamedTuple):
    report: dict

    @property
    def alerts(self):
        """Warnings and errors, as `rule` or `rule Kind/name`."""
        found = (one for one in self.report["findings"] if one["severity"] != "note")
        return sorted(f"{one['rule']} {_short(one['object'])}".strip() for one in found)

    @property
    def restarts(self):
        return sorted(_short(step["object"]) for step in self.report["plan"] if step["restarts"])

    def planned(self, action):
        return sorted(_short(step["object"]) for step in self.report["plan"] if step["action"] == action)

    def finding(self, rule):
        return next(one for one in self.report["findings"] if one["rule"] == rule)

    @property
    def coverage(self):
        return tuple(self.report["coverage"][key] for key in ("applications", "affected", "rehearsed"))


def _short(reported):
    return f"{reported['kind']}/{reported['name']}" if reported else ""


class Fleet(Repository):
    """What is committed is the base; what is only written is the change."""

    def __init__(self, folder):
        super().__init__(folder / "fleet")
        self.git("remote", "add", "origin", URL)
        self.archives = folder / "archives"
        self.archives.mkdir()

    def write(self, files):
        super().write(as_text(files))

    def publish(self, *charts):
        """Packages each with the real helm."""
        for files in charts:
            unpacked = self.archives.parent / f"chart-{len(list(self.archives.iterdir()))}"
            for name, text in files.items():
                (unpacked / name).parent.mkdir(parents=True, exist_ok=True)
                (unpacked / name).write_text(text)
            subprocess.run(
                [helm_program(4), "package", unpacked, "-d", self.archives], check=True, capture_output=True
            )

    def rehearse(self, *flags):
        return rehearse(*flags, "--chart-archives", self.archives, "--kube-version", "1.34", cwd=self.path)

    def check(self, before, after, *flags):
        self.commit(before)
        self.write(after)
        return Outcome(self.rehearse("--base", "HEAD", *flags, "-o", "json").report)
