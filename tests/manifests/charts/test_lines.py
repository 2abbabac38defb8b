"""A finding points at lines that exist. Each case gives them as a file and the start of the line's text."""

from pathlib import Path

import pytest

from kube_rehearse.manifests.charts.command import HelmTemplate
from tests.support.charts import archive, described, render, write
from tests.support.cli import rehearse

pytestmark = pytest.mark.real

HELPERS = """{{- define "name" -}}
{{ printf "%s-%s" .Release.Name .Chart.Name }}
{{- end }}

{{- define "labels" -}}
app: {{ include "name" . }}
tier: back end
{{- end }}
{{- define "image" }}{{ .Values.image.repository }}:{{ .Values.image.tag }}{{ end }}
"""
DEPLOYMENT = """{{/*
kind: a comment
*/}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "name" . }}
spec:
  {{- if .Values.paused }}
  replicas: 0
  {{- else }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  minReady: {{ .Values.minReady }}
  revisionHistoryLimit: {{ .Values.history | quote }}
  selector:
    matchLabels: {{- include "labels" . | fromYaml | toYaml | nindent 6 }}
  template:
    spec:
      containers:
        - name: first
          image: {{ include "image" . }}
          args:
            - --quiet
            - --level={{ .Values.level }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        - name: second
          env:
            {{- range $name, $value := .Values.env }}
            - name: {{ $name }}
              value: {{ $value }}
            {{- end }}
            {{- toYaml .Values.extraEnv | nindent 12 }}
"""
VALUES = """replicas: 2
minReady: 2
history: 2
level: info
image: {repository: web, tag: v1}
unused: {limits: {cpu: 1}}
resources:
  limits:
    cpu: 1
env:
  A: one
  B: two
extraEnv: []
"""
GIVEN = "level: debug\nextraEnv:\n  - name: C\n    value: three\n"
FILES = {"templates/_helpers.tpl": HELPERS, "templates/web.yaml": DEPLOYMENT, "values.yaml": VALUES}
FIRST, SECOND = (("spec", "template", "spec", "containers", index) for index in (0, 1))
CASES = {
    ("kind",): ["web.yaml kind: Deployment"],
    ("metadata", "name"): ["web.yaml name: {{ include", "_helpers.tpl {{ printf"],
    ("spec", "replicas"): ["values.yaml replicas: 2", "web.yaml replicas: {{"],
    ("spec", "minReady"): ["web.yaml minReady", "values.yaml minReady"],
    ("spec", "revisionHistoryLimit"): ["web.yaml revisionHistoryLimit", "values.yaml history"],
    ("spec", "selector", "matchLabels", "tier"): ["_helpers.tpl tier: back end"],
    (*FIRST, "args", 0): ["web.yaml - --quiet"],
    (*FIRST, "args", 1): ["given.yaml level: debug", "web.yaml - --level="],
    (*FIRST, "image"): ["web.yaml image:", "values.yaml image:"],
    (*FIRST, "resources", "limits", "cpu"): ["values.yaml cpu: 1", "web.yaml {{- toYaml . |"],
    (*SECOND, "image"): ["web.yaml - name: second"],
    (*SECOND, "env", 1, "value"): ["values.yaml B: two", "web.yaml value: {{ $value"],
    (*SECOND, "env", 2, "value"): ["given.yaml value: three", "web.yaml {{- toYaml .Values.extraEnv"],
}


def lines_at(location):
    places = (location, *location.related)
    return [
        f"{Path(at.file).name} {Path(at.file).read_text().splitlines()[at.line - 1].strip()}" for at in places
    ]


def agree(found, expected):
    return len(found) == len(expected) and all(map(str.startswith, found, expected))


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_each_field_is_traced_with_one_more_render_and_only_when_asked(helm, tmp_path, monkeypatch, newline):
    runs, run = [], HelmTemplate.run
    monkeypatch.setattr(HelmTemplate, "run", lambda command, **how: runs.append(1) or run(command, **how))
    chart = write(tmp_path / "shop", {name: text.replace("\n", newline) for name, text in FILES.items()})
    (tmp_path / "given.yaml").write_text(GIVEN)
    (manifest,) = render(chart, values=(str(tmp_path / "given.yaml"),)).manifests
    assert (manifest.origin.file, len(runs)) == (str(chart / "templates/web.yaml"), 1)
    found = {path: lines_at(manifest.origin.locate(path)) for path in CASES}
    assert {path: lines for path, lines in found.items() if not agree(lines, CASES[path])} == {}
    assert len(runs) == 2


@pytest.mark.parametrize("form", ["folder", "file://", "archive"])
def test_a_subchart_is_traced_to_its_files_or_to_its_declaration(helm, tmp_path, form):
    subchart = {"Chart.yaml": described("db"), **FILES}
    repository = "file://../db" if form == "file://" else "https://charts.example"
    declared = f"- alias: store\n  name: db\n  version: 1.0.0\n  repository: {repository}"
    files = {
        "Chart.yaml": described("shop").replace(" []", f"\n{declared}"),
        "values.yaml": "store:\n  replicas: 7",
    }
    if form == "archive":
        files["charts/db-1.0.0.tgz"] = archive({f"db/{name}": text for name, text in subchart.items()})
    else:
        write(tmp_path / ("db" if form == "file://" else "shop/charts/db"), subchart)
    origin = (
        render(write(tmp_path / "shop", files), set_values=("store.extraEnv[0].name=a",)).manifests[0].origin
    )
    template = "Chart.yaml name: db" if form == "archive" else "web.yaml replicas: {{"
    location = origin.locate(("spec", "replicas"))
    assert agree(lines_at(location), ["values.yaml replicas: 7", template]), lines_at(location)
    assert location.template == "shop/charts/store/templates/web.yaml"
    assert form != "archive" or location.related[0].label == "db/templates/web.yaml:12, in an archive"


def test_a_chart_that_does_not_bear_marks_on_every_key_is_still_traced(helm, tmp_path):
    template = """{{ define "ports" }}
http: {port: 80}
{{ end }}
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  {{- range include "ports" . | fromYaml }}
  - port: {{ .port }}
  {{- end }}
"""
    origin = render(write(tmp_path, {"templates/web.yaml": template})).manifests[0].origin
    assert lines_at(origin.locate(("spec", "ports", 0, "port"))) == ["web.yaml - port: {{ .port }}"]


def test_problems_comments_and_crds_have_their_own_lines(helm, tmp_path):
    template = """{{/*

*/}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels:
    # rehearse-ignore invalid-value: it is only a test
    a: not valid
data:
  b: "1"
  b: "2"
---
apiVersion: v1
kind: Secret
metadata: {name: web}
data:
  password: hunter2 is no base64
"""
    crd = "#\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a\n"
    write(tmp_path / "shop", {"templates/web.yaml": template, "crds/a.yaml": crd})
    result = rehearse("--chart=shop", "--offline", "-ojson", cwd=tmp_path)
    places = {
        (one["rule"], *(one["locations"][0][key] for key in ("file", "line")))
        for one in result.report["findings"]
    }
    assert {place for place in places if "crds" not in place[1]} == {
        ("duplicate-key", "shop/templates/web.yaml", 13),
        ("invalid-value", "shop/templates/web.yaml", 19),
    }
    assert {line for _, file, line in places if file == "shop/crds/a.yaml"} & {2, 5}
    assert "hunter2" not in result.out + rehearse("--chart=shop", "--offline", cwd=tmp_path).out
