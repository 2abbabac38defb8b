"""Small charts, and ways to render and pack them."""

import io
import subprocess
import tarfile

from kube_rehearse.manifests.charts.render import render_chart
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.remote.helm import helm_program

CHART_YAML = "{apiVersion: v2, name: shop, version: 1.0.0}"


def described(name, version="1.0.0", *dependencies):
    """A Chart.yaml. Each dependency is a name, a version and a repository."""
    listed = ", ".join('{{name: {}, version: "{}", repository: "{}"}}'.format(*one) for one in dependencies)
    return f"apiVersion: v2\nname: {name}\nversion: {version}\ndependencies: [{listed}]\n"


def run_helm(*arguments):
    done = subprocess.run([helm_program(), *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(folder, files):
    for name, content in {"Chart.yaml": CHART_YAML, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def holding(kind="ConfigMap", **expressions):
    lines = "".join(f"  {key}: {{{{ {expression} | quote }}}}\n" for key, expression in expressions.items())
    return f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: facts\ndata:\n{lines}"


def render(chart, *, revision=0, stored=None, **options):
    state = ClusterState(Basis.SNAPSHOT, version=(1, 31))
    if revision:
        stored_in = ObjectId("", "Secret", "shop", "record")
        record = ReleaseRecord(stored_in, False, "web", "shop", revision, "deployed", **(stored or {}))
        state.releases.append(record)
    apply = ApplyOptions("helm4", namespace="shop", release="web")
    return render_chart(InputOptions(chart=str(chart), **options), apply, state)


def data_of(rendered):
    return rendered.manifests[-1].body["data"]
