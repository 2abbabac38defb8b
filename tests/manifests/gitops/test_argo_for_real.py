"""Argo CD's repo server runs `kustomize edit` and then `kustomize build`. Here the real program does."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.manifests.text import parse_documents
from tests.support.flux_program import kustomize_program
from tests.support.flux_sources import DEPLOYMENT, EXTRA
from tests.support.gitops import widget_crd
from tests.support.gitops_builds import build_argo_source
from tests.support.programs import helm_program
from tests.support.trees import write_tree

pytestmark = pytest.mark.real

EXAMPLES = int(os.environ.get("REHEARSE_EXAMPLES", 15))
DIGEST = "sha256:" + "a" * 64
OWN_SETTINGS = {
    "namespace": ("own",),
    "namePrefix": ("own-",),
    "images": (
        [{"name": "web", "newName": "example.com/web", "newTag": "7"}],
        [{"name": "web", "digest": DIGEST}, {"name": "side", "newName": "web"}],
        [{"name": "web", "newName": "side"}],
    ),
    "replicas": ([{"name": "app", "count": 2}],),
    "commonLabels": ({"team": "own"}, {"other": "own"}),
    "labels": (
        [{"pairs": {"team": "own"}}],
        [{"pairs": {"team": "own"}, "includeSelectors": True}],
        [{"pairs": {"other": "own"}}, {"pairs": {"team": "own"}, "includeTemplates": True}],
    ),
    "commonAnnotations": ({"note": "own"},),
    "components": (["../extra"],),
}
IMAGES = (
    *(
        "web:2",
        "web=other",
        "web=other:2",
        "web=*:2",
        "web=other:*",
        f"web@{DIGEST}",
        f"web:2@{DIGEST}",
        "web",
    ),
    *(
        f"web=*:*@{DIGEST}",
        "web=*@*",
        "side=localhost:5000/side",
        "localhost:5000/side:3",
        "side=*:9",
        "web:*",
    ),
)
SETTINGS = {
    "namespace": ("shop",),
    "namePrefix": ("a-",),
    "nameSuffix": ("-z",),
    "replicas": ([{"name": "app", "count": 0}], [{"name": "app", "count": "3"}]),
    "commonLabels": ({"team": "a"}, {"team": "a", "tier": '"b"'}),
    "commonAnnotations": ({"note": "https://example.com/a:b"}, {"more": '"x"'}),
    "components": (["../extra"],),
    **dict.fromkeys(("forceCommonLabels", "forceCommonAnnotations"), (True,)),
    **dict.fromkeys(("labelWithoutSelector", "labelIncludeTemplates"), (True,)),
}
LABEL_FLAGS = {
    "forceCommonLabels": "--force",
    "labelWithoutSelector": "--without-selector",
    "labelIncludeTemplates": "--include-templates",
}
CHART = {
    "Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
    "values.yaml": "{a: chart, b: chart, c: chart}",
    "crds/a.yaml": json.dumps(widget_crd()),
    "templates/a.yaml": """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {namespace: {{ .Release.Namespace }}, values: {{ toJson .Values | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, namespace: other, annotations: {helm.sh/hook: pre-install}}
""",
}


@pytest.fixture(autouse=True)
def real_programs(monkeypatch):
    folders = (kustomize_program().parent, helm_program(3).parent, os.environ["PATH"])
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))


def some_of(choices):
    return st.fixed_dictionaries(
        {}, optional={key: st.sampled_from(values) for key, values in choices.items()}
    )


def edit_commands(own):
    """In the order of argo-cd's util/kustomize/kustomize.go."""
    flags = {"label": [flag for name, flag in LABEL_FLAGS.items() if own.get(name)]}
    flags["annotation"] = ["--force"] if own.get("forceCommonAnnotations") else []
    for name in ("namePrefix", "nameSuffix"):
        yield from [["set", name.lower(), "--", own[name]]] if name in own else ()
    if own["images"]:
        yield ["set", "image", *own["images"]]
    if "replicas" in own:
        yield ["set", "replicas", *(f"{one['name']}={one['count']}" for one in own["replicas"])]
    for name, noun in (("commonLabels", "label"), ("commonAnnotations", "annotation")):
        if name in own:
            yield ["add", noun, *flags[noun], *(f"{key}:{value}" for key, value in own[name].items())]
    if "namespace" in own:
        yield ["set", "namespace", "--", own["namespace"]]
    if "components" in own:
        yield ["add", "component", *own["components"]]


def real_build(folder, edits=(), flags=()):
    """The objects, or what kustomize said when it failed."""
    for words in (*(["edit", *edit] for edit in edits), ["build", *flags]):
        done = subprocess.run([kustomize_program(), *words], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            return done.stderr
    return parse_documents(done.stdout, "kustomize")


def test_we_edit_a_kustomization_as_kustomize_edit_does():
    verdicts = Counter()

    @settings(max_examples=EXAMPLES)
    @given(some_of(OWN_SETTINGS), some_of(SETTINGS), st.lists(st.sampled_from(IMAGES), max_size=2))
    def compare(own, stated, images):
        files = {
            "app/web.yaml": DEPLOYMENT,
            "app/kustomization.yaml": json.dumps({"resources": ["web.yaml"], **own}),
        }
        stated = {**stated, "images": images}
        with tempfile.TemporaryDirectory() as root:
            write_tree(files | EXTRA, root)
            ours = build_argo_source(root, kustomize=stated)
            real = real_build(Path(root, "app"), edit_commands(stated))
        assert bool(ours.first_error) == isinstance(real, str), (ours.first_error, real)
        if not ours.first_error:
            assert [manifest.body for manifest in ours.manifests] == real
        verdicts["failed" if ours.first_error else "built"] += 1

    compare()
    print(dict(verdicts))
    assert verdicts["built"] and verdicts["failed"]


@pytest.mark.parametrize(
    "entry",
    [
        {},
        {"releaseName": "web", "namespace": "charted", "includeCRDs": True, "skipHooks": True},
        {"valuesFile": "one.yaml", "valuesInline": {"a": "inline"}, "additionalValuesFiles": ["two.yaml"]},
        {"valuesFile": "one.yaml", "valuesInline": {"a": "inline", "d": "inline"}, "valuesMerge": "merge"},
        {"valuesInline": {"a": "inline", "d": "inline"}, "valuesMerge": "merge"},
        {"valuesFile": "one.yaml", "valuesInline": {"c": "inline"}, "valuesMerge": "replace"},
    ],
)
def test_we_render_helm_charts_as_kustomize_does(tmp_path, entry):
    files = {
        "app/kustomization.yaml": "{resources: [../base], namespace: shop, namePrefix: a-}",
        "base/kustomization.yaml": json.dumps({"helmCharts": [{"name": "c", **entry}]}),
        "base/one.yaml": "{a: one, b: one}",
        "base/two.yaml": "{b: two}",
        **{f"base/charts/c/{name}": text for name, text in CHART.items()},
    }
    write_tree(files, tmp_path)
    ours = build_argo_source(tmp_path)
    assert [manifest.body for manifest in ours.manifests] == real_build(
        tmp_path / "app", flags=["--enable-helm"]
    )
    assert all(Path(manifest.origin.locate(("data",)).file).is_file() for manifest in ours.manifests)
