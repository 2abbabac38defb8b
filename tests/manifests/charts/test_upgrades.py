"""The flags of a deploy line that bear on a render, each held to a real upgrade."""

import json
import os

import pytest

from kube_rehearse.cluster.live import connect
from kube_rehearse.manifests.charts.render import render_chart
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from tests.support.charts import data_of, described, holding, render, run_helm, write
from tests.support.cli import rehearse
from tests.support.live import apply, config_map, use

pytestmark = pytest.mark.real

ALL_VALUES = {"templates/a.yaml": holding(values="toJson .Values")}


@pytest.fixture
def cluster(plane, monkeypatch, tmp_path):
    use(plane, monkeypatch)
    monkeypatch.chdir(tmp_path)


def actions(*arguments):
    report = rehearse(*arguments, "-ojson").report
    plan = {step["object"]["name"]: step["action"] for step in report["plan"]}
    return plan, sorted(finding["rule"] for finding in report["findings"])


def test_values_are_reused_as_a_real_upgrade_reuses_them(helm, cluster, tmp_path):
    old = write(tmp_path / "old", {**ALL_VALUES, "values.yaml": "tag: old\ngone: 1\ndropped: 1"})
    new = write(tmp_path / "new", {**ALL_VALUES, "values.yaml": "tag: new\nadded: 1\ndropped: 1"})
    (tmp_path / "empty.yaml").write_text("# Nothing: yet.\n")
    run_helm("install", "web", old, "--set=kept=1,map.a=1,list={a,b},dropped=null")
    state = connect(()).read_for([], ApplyOptions("helm4", release="web"), None)
    setting = {"set_values": ("map.b=2,list[0]=c",)}
    cases = {
        "": {},
        "--values=empty.yaml": {"values": ("empty.yaml",)},
        "--reset-values": {"reset_values": True},
        "--set=map.b=2,list[0]=c": setting,
        "--reuse-values --set=map.b=2,list[0]=c": {"reuse_values": True, **setting},
        "--reset-then-reuse-values --set=map.b=2,list[0]=c": {"reset_then_reuse_values": True, **setting},
    }
    for flags, options in cases.items():
        real = json.loads(
            run_helm("upgrade", "web", new, "--dry-run=server", "--output=json", *flags.split())
        )["manifest"]
        ours = render_chart(
            InputOptions(chart=str(new), **options), ApplyOptions("helm4", release="web"), state
        )
        assert json.loads(data_of(ours)["values"]) == json.loads(json.loads(real.partition("values: ")[2])), (
            flags
        )


def test_the_set_family_has_helms_precedence(helm, tmp_path):
    (tmp_path / "a.txt").write_text("from\na file")
    read, write_end = os.pipe()
    os.write(write_end, b"piped")
    os.close(write_end)
    given = {
        "set_json": ('a={"x":[1]},b=1',),
        "set_values": ("b=2,c=2",),
        "set_string": ("c=3,d=3",),
        "set_file": (f"d={tmp_path}/a.txt,e=/dev/fd/{read}",),
        "set_literal": ("f=a,b=c",),
    }
    chart = write(tmp_path / "chart", ALL_VALUES)
    expected = {"a": {"x": [1]}, "b": 2, "c": "3", "d": "from\na file", "e": "piped", "f": "a,b=c"}
    assert [json.loads(data_of(render(chart, **given))["values"]) for _ in range(2)] == [expected] * 2
    os.close(read)


def test_a_post_renderer_starts_where_the_user_is_and_does_not_see_crds(
    each_helm, request, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    plugin = {
        "apiVersion": "v1",
        "type": "postrenderer/v1",
        "name": "edit",
        "version": "1.0.0",
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": "${HELM_PLUGIN_DIR}/run"}]},
    }
    write(
        tmp_path / "plugins/edit", {"plugin.yaml": json.dumps(plugin), "run": '#!/bin/sh\nexec sed -f "$1"'}
    )
    (tmp_path / "plugins/edit/run").chmod(0o755)
    (tmp_path / "edits.sed").write_text("s/before/after/")
    is_helm4 = "helm4" in request.node.name
    monkeypatch.setenv("HELM_PLUGINS", str(tmp_path / ("plugins" if is_helm4 else "none")))
    crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: before}}"
    chart = write(tmp_path / "chart", {"templates/a.yaml": holding(a='"before"'), "crds/a.yaml": crd})
    program = "edit" if is_helm4 else "./plugins/edit/run"
    rendered = render(chart, post_renderer=program, post_renderer_args=("edits.sed",))
    assert [one.body["metadata"]["name"] for one in rendered.manifests] == ["before", "facts"]
    assert data_of(rendered) == {"a": "after"}
    assert rendered.manifests[1].origin.locate(("data", "a"))[:2] == (str(chart / "templates/a.yaml"), 6)


KEEPS_PASSWORD = """{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
{{- $password := ($old.data).password | default (randAlphaNum 20 | b64enc) }}
{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: "{{ $password }}"}}
---
{{- if not (lookup "v1" "Namespace" "" "").items }}{{ fail "no list" }}{{ end }}
{{- if not (lookup "v1" "ConfigMap" .Release.Namespace "shared") }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}
{{- end }}
"""


def test_lookup_sees_a_live_cluster(helm, cluster, plane, tmp_path):
    write(tmp_path / "chart", {"templates/a.yaml": KEEPS_PASSWORD})
    line = ("helm", "upgrade", "--install", "web", "./chart")
    assert actions(*line)[0] == {"db": "create", "shared": "create"}
    apply(plane, config_map("shared"))
    run_helm(*line[1:])
    assert actions(*line) == ({"db": "unchanged"}, [])


def test_values_that_a_snapshot_leaves_out_are_not_taken_for_the_defaults(helm, cluster, tmp_path):
    optional = "{{ if .Values.more }}{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}{{ end }}"
    files = {
        "Chart.yaml": described("shop"),
        "templates/more.yaml": optional,
        "templates/a.yaml": holding(a=".Values.more"),
    }
    chart = write(tmp_path / "chart", files)
    run_helm("install", "web", chart, "--set=more=true")
    run_helm("install", "plain", chart, "-n", "plain", "--create-namespace")
    assert rehearse("snapshot", "state.json").status == 0
    line = ("--chart=chart", "--snapshot=state.json")
    plan, rules = actions(*line, "--release=web")
    assert (plan["more"], rules) == ("unchanged", ["not-rehearsed"])
    assert actions(*line, "--release=web", "--reset-values")[0]["more"] == "delete"
    assert actions(*line, "--release=plain", "-n", "plain") == ({"facts": "unchanged"}, [])


def test_a_base_says_that_it_cannot_show_a_change_of_settings(helm, tmp_path):
    for name in ("old", "new"):
        write(tmp_path / name, ALL_VALUES)
    result = rehearse("--chart=new", "--base=old", "--set=tag=2", "-ojson", cwd=tmp_path)
    assert any("--set" in gap["what"] for gap in result.report["notChecked"])
