import gzip
import json
import tarfile

import pytest

from kube_rehearse.manifests.charts.files import LARGEST_CHART, read_chart
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Unknown
from tests.support.charts import CHART_YAML, archive, data_of, holding, render, write
from tests.support.cli import rehearse

CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.ops.example.com}
spec:
  group: ops.example.com
  names: {kind: Backup, plural: backups}
  versions: [{name: v1, served: true}]
"""
DEPLOYMENT = """apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: APP}
  template:
    metadata:
      labels: {app: APP}
      annotations: {roll: "{{ randAlphaNum 20 }}"}
    spec:
      containers: [{name: main, image: "web:1"}]
"""


@pytest.mark.real
def test_a_chart_sees_the_target_as_a_real_upgrade_would(each_helm, tmp_path):
    facts = holding(
        release='print .Release.Namespace "/" .Release.Name',
        upgrade=".Release.IsUpgrade",
        revision="$.Release.Revision",
        version=".Capabilities.KubeVersion.Minor",
        served='.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget"',
        removed='.Capabilities.APIVersions.Has "policy/v1beta1"',
    )
    rendered = render(write(tmp_path, {"templates/facts.yaml": facts}), revision=4)
    assert data_of(rendered) == {
        "release": "shop/web",
        "upgrade": "true",
        "revision": "5",
        "version": "31",
        "served": "true",
        "removed": "false",
    }
    assert rendered.manifests[0].origin.locate(("data",)).template == "shop/templates/facts.yaml"
    assert (rendered.unstable, rendered.uses_lookup) == ({}, False)


@pytest.mark.real
def test_a_packed_chart_is_installed_with_its_crds_and_subcharts(each_helm, tmp_path):
    facts = holding(own='.Capabilities.APIVersions.Has "ops.example.com/v1"', install=".Release.IsInstall")
    subchart = archive({"db/Chart.yaml": CHART_YAML.replace("shop", "db"), "db/templates/facts.yaml": facts})
    files = {
        "shop/Chart.yaml": CHART_YAML,
        "shop/crds/backups.yaml": CRD,
        "shop/charts/db-1.0.0.tgz": subchart,
    }
    (tmp_path / "shop.tgz").write_bytes(archive(files))
    rendered = render(tmp_path / "shop.tgz")
    templates = [manifest.origin.template for manifest in rendered.manifests]
    assert templates == ["shop/crds/backups.yaml", "shop/charts/db/templates/facts.yaml"]
    assert data_of(rendered) == {"own": "true", "install": "true"}


@pytest.mark.real
def test_paths_and_values_that_look_like_flags_stay_what_they_are(helm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "--help", {"templates/facts.yaml": holding(a=".Values.a", b='get .Values "--debug"')})
    (tmp_path / "-x, ü.yaml").write_text("a: from the file")
    rendered = render("--help", values=("-x, ü.yaml",), set_values=("--debug=--version",))
    assert data_of(rendered) == {"a": "from the file", "b": "--version"}


@pytest.mark.real
def test_an_upgrade_with_no_values_reuses_those_of_the_release(helm, tmp_path):
    chart = write(tmp_path, {"values.yaml": "a: default", "templates/facts.yaml": holding(a=".Values.a")})
    assert data_of(render(chart, revision=1, stored={"values": {"a": "stored"}})) == {"a": "stored"}
    assert data_of(render(chart, revision=1, stored={"values": {"a": "stored"}}, set_values=("b=1",))) == {
        "a": "default"
    }


@pytest.mark.real
def test_values_that_differ_on_every_render_are_found(helm, tmp_path):
    facts = holding(sum="randAlphaNum 9 | sha256sum", time="now | unixEpoch", fixed='"same"')
    rendered = render(write(tmp_path, {"templates/facts.yaml": facts}))
    assert rendered.unstable == {rendered.manifests[0]: [("data", "sum"), ("data", "time")]}


@pytest.mark.real
def test_a_password_that_an_upgrade_would_look_up_is_unknown(helm, tmp_path):
    guard = (
        '{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "shop" "facts")) }}{{ fail "no" }}{{ end }}'
    )
    chart = write(tmp_path, {"templates/facts.yaml": guard + holding("Secret", password="randAlphaNum 8")})
    rendered = render(chart, revision=1)
    assert rendered.uses_lookup
    assert isinstance(data_of(rendered)["password"], Unknown)
    assert any("rendered as an install" in gap for gap in rendered.unchecked)


@pytest.mark.real
def test_a_values_schema_holds_unless_it_refers_to_another_file(helm, tmp_path):
    (tmp_path / "strict.json").write_text('{"required": ["missing"]}')
    files = {"templates/facts.yaml": holding(a="1"), "values.schema.json": '{"required": ["missing"]}'}
    with pytest.raises(CannotRunError, match="missing"):
        render(write(tmp_path / "own", files))
    files["values.schema.json"] = json.dumps({"$ref": (tmp_path / "strict.json").as_uri()})
    assert data_of(render(write(tmp_path / "referring", files))) == {"a": "1"}


@pytest.mark.real
def test_a_base_is_rendered_too(helm, tmp_path):
    for folder, app in (("old", "web"), ("same", "web"), ("new", "shop")):
        write(tmp_path / folder, {"templates/web.yaml": DEPLOYMENT.replace("APP", app)})

    def findings(chart):
        report = rehearse("--chart", chart, "--base", "old", "-o", "json", cwd=tmp_path).report
        return {(f["rule"], f["severity"], f["locations"][0]["template"]) for f in report["findings"]}

    assert ("immutable-selector", "error", "shop/templates/web.yaml") in findings("new")
    assert findings("same") == {("revision-churn", "warning", "shop/templates/web.yaml")}


def test_ignored_files_are_not_read(tmp_path):
    files = {
        ".helmignore": "# note\n.git/\n*.bak\n/ci/*.yaml\n",
        ".git/x": "",
        "a/b.bak": "",
        "ci/x.yaml": "",
    }
    write(tmp_path, {**files, "a/ci/x.yaml": ""})
    assert sorted(map(str, read_chart(tmp_path))) == [".helmignore", "Chart.yaml", "a/ci/x.yaml"]


def oversized_archive():
    member = tarfile.TarInfo("shop/big")
    member.size = LARGEST_CHART + 1
    return gzip.compress(member.tobuf())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such directory or archive"),
        (b"not an archive", "cannot be read"),
        (archive({"shop/values.yaml": ""}), "no Chart.yaml"),
        (archive({"shop/../../outside": ""}), "outside its chart"),
        (oversized_archive(), "MiB unpacked"),
    ],
    ids=["missing", "corrupt", "no chart", "escaping", "oversized"],
)
def test_a_bad_chart_is_refused_in_words(tmp_path, content, message):
    if content:
        (tmp_path / "shop.tgz").write_bytes(content)
    with pytest.raises(CannotRunError, match=message):
        render(tmp_path / "shop.tgz")


def test_a_link_that_loops_is_refused(tmp_path):
    (write(tmp_path, {}) / "loop").symlink_to(tmp_path)
    with pytest.raises(CannotRunError, match="link to a folder above"):
        read_chart(tmp_path)


def test_a_missing_helm_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_BIN", "no-such-helm")
    with pytest.raises(CannotRunError, match="no-such-helm was not found"):
        render(write(tmp_path, {}))


LEAKS = {
    "fail": ('{{ fail (printf "%s is weak" .Values.word) }}', {}, "is weak"),
    "quoted": ('{{ fail (printf "%q is weak" .Values.word) }}', {}, "is weak"),
    "encoded": ("{{ fail (b64enc .Values.word) }}", {}, "shop/templates/a.yaml:1"),
    "capitals": ('{{ fail (printf "%s is weak" (upper .Values.word)) }}', {}, "is weak"),
    "cut": ('{{ fail (printf "%s is weak" (trunc 6 .Values.word)) }}', {}, "is weak"),
    "anchor": ("a: *{{ .Values.word | trunc 6 }}", {}, "unknown anchor (hidden) referenced"),
    "unreadable": ("", {"values.yaml": "password: *hunter2"}, "cannot load values.yaml"),
    "default": ("{{ fail .Values.db.password }}", {"values.yaml": "db: {password: hunter2}"}, "a.yaml:1"),
    "type": ("{{ .Values.word.inner }}", {}, ".Values.word.inner"),
    "key": ("a: {{ `{{` }}{{ .Values.word | trunc 7 }}}}", {}, "a.yaml"),
    "schema": ("", {"values.schema.json": '{"properties": {"word": {"pattern": "^x"}}}'}, "word"),
}


@pytest.mark.parametrize(("template", "files", "says"), LEAKS.values(), ids=LEAKS)
@pytest.mark.parametrize("given", ["--values=given.yaml", '--set=name=shop,word=hunter2"!'])
def test_helms_errors_quote_no_value(each_helm, tmp_path, template, files, says, given):
    write(tmp_path / "chart", {"templates/a.yaml": template, **files})
    (tmp_path / "given.yaml").write_text("name: shop\nword: 'hunter2\"!'\n")
    result = rehearse("--chart", "chart", given, "--offline", cwd=tmp_path)
    assert (result.status, says in result.err) == (2, True), result.err
    assert "hunter" not in result.err.lower()
    assert "aHVudGVy" not in result.err


ADVICE = '{{ define "advice" }}Choose either standalone or replication.{{ end }}'


@pytest.mark.parametrize(
    ("template", "says"),
    [
        ('{{ fail (printf "pin %v is short" .Values.pin) }}', "a.yaml:1:3): pin (hidden) is short"),
        (
            '{{ fail (printf "\\nCHECK: %s" (include "advice" .)) }}',
            "CHECK: Choose either standalone or replication.",
        ),
        ("{{ .Values.db.host }}", "nil pointer evaluating interface {}.host"),
        ("{{ shout 1 }}", 'parse error at (shop/templates/a.yaml:1): function "shout" not defined'),
        ("a: b\n\nc: d: e", "yaml: line 3: mapping values are not allowed in this context"),
    ],
)
def test_helms_errors_keep_what_helm_and_the_chart_say(each_helm, tmp_path, template, says):
    write(tmp_path / "chart", {"templates/a.yaml": template, "templates/_helpers.tpl": ADVICE})
    assert says in rehearse("--chart", "chart", "--set=pin=1", "--offline", cwd=tmp_path).err
