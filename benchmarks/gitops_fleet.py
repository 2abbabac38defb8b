"""A made-up Flux repository of many small applications, with one commit that changes some of them."""

import subprocess
from pathlib import Path

URL = "https://git.example.com/acme/fleet.git"
IN_A_TEAM = 50
GIT = (
    "git",
    "-c",
    "user.name=Benchmark",
    "-c",
    "user.email=benchmark@example.com",
    "-c",
    "commit.gpgsign=false",
)

KUSTOMIZATION = """\
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: {name}
  namespace: flux-system
spec:
  interval: 1h
  path: ./{path}
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
"""
SOURCES = f"""\
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 1m
  url: {URL}
  ref:
    branch: main
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: acme
  namespace: flux-system
spec:
  interval: 1h
  url: https://charts.example.com
"""
NAMESPACE = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}\n"
WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: main
          image: example.com/{name}:{tag}
          ports:
            - name: http
              containerPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: {name}
spec:
  selector:
    app: {name}
  ports:
    - port: 80
      targetPort: http
"""
RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: {name}
spec:
  interval: 1h
  chart:
    spec:
      chart: web
      version: 1.0.0
      sourceRef:
        kind: HelmRepository
        name: acme
        namespace: flux-system
  values:
    tag: {tag}
"""
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "templates/web.yaml": WORKLOAD.format(name="{{ .Release.Name }}", tag="{{ .Values.tag }}"),
}


def folders_of(applications):
    """Every fourth folder holds a HelmRelease, which is an application beside its Kustomization."""
    return [(f"team-{n // IN_A_TEAM}", f"app-{n}", n % 4 == 0) for n in range(applications * 4 // 5)]


def write_gitops_fleet(folder, applications, changed):
    """The repository is `folder/fleet`, and its chart is in `folder/archives`."""
    top, folders = Path(folder, "fleet"), folders_of(applications)
    root = SOURCES + KUSTOMIZATION.format(name="flux-system", path="clusters/prod")
    files = {"clusters/prod/sync.yaml": root}
    for team, name, is_release in folders:
        listed = files.get(f"clusters/prod/{team}.yaml", NAMESPACE.format(name=team))
        files[f"clusters/prod/{team}.yaml"] = listed + KUSTOMIZATION.format(
            name=name, path=f"apps/{team}/{name}"
        )
        files[f"apps/{team}/{name}/kustomization.yaml"] = f"namespace: {team}\nresources:\n  - app.yaml\n"
        files |= _application(team, name, is_release, "v1")
    _write(top, files)
    subprocess.run([*GIT, "init", "-q", "-b", "main"], cwd=top, check=True)
    subprocess.run([*GIT, "remote", "add", "origin", URL], cwd=top, check=True)
    _commit(top)
    for one in folders[:changed]:
        _write(top, _application(*one, "v2"))
    _commit(top)
    _write(Path(folder, "web"), CHART)
    subprocess.run(["helm", "package", "web", "-d", "archives"], cwd=folder, check=True, capture_output=True)
    return top


def _application(team, name, is_release, tag):
    return {f"apps/{team}/{name}/app.yaml": (RELEASE if is_release else WORKLOAD).format(name=name, tag=tag)}


def _write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def _commit(top):
    subprocess.run([*GIT, "add", "-A"], cwd=top, check=True)
    subprocess.run([*GIT, "commit", "-q", "-m", "change"], cwd=top, check=True)
