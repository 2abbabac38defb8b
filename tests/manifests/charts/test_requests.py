"""Renders that a HelmRelease or an Application asks for."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kube_rehearse.manifests.charts.command import HelmTemplate
from kube_rehearse.manifests.charts.errors import ChartRenderError
from kube_rehearse.manifests.charts.go_templates import evaluate
from kube_rehearse.manifests.charts.render import render
from kube_rehearse.manifests.charts.request import ChartFile, ChartRequest
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.helm import Release
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Placeholder, Unknown
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import Store
from tests.support.charts import data_of, described, holding, write

pytestmark = pytest.mark.real


@pytest.fixture
def runs(monkeypatch, tmp_path):
    """Counts helm's renders, with an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    seen, run = [], HelmTemplate.run
    monkeypatch.setattr(
        HelmTemplate, "run", lambda command, **how: seen.append(command) or run(command, **how)
    )
    return seen


def rendered(chart, store=None, server=(1, 31), lookup=None, **request):
    state = ClusterState(Basis.BASE, version=server, lookup=lookup)
    state.releases.append(
        ReleaseRecord(ObjectId("", "Secret", "shop", "r"), False, "web", "shop", 4, "deployed")
    )
    return render(ChartRequest(chart, "shop", Release("web", "shop"), **request), state, store or Store())


def test_later_values_win_and_default_values_replace_the_charts_own(helm, tmp_path):
    files = {
        "Chart.yaml": described("shop"),
        ".helmignore": "prod.yaml",
        "values.yaml": "own: 1",
        "other.yaml": "a: other\nb: other\nc: other\nd: other",
        "prod.yaml": "b: prod\nc: prod\nd: prod",
        "templates/a.yaml": holding(all="toJson .Values", version=".Chart.Version"),
    }
    result = rendered(
        write(tmp_path, files),
        default_values=(ChartFile("other.yaml"),),
        values=(ChartFile("./prod.yaml"), ChartFile("gone.yaml", optional=True), {"c": "map", "d": "map"}),
        settings=(("set-string", "d=1"),),
        version="1.0.0+0123456789ab",
    )
    assert json.loads(data_of(result)["all"]) == {"a": "other", "b": "prod", "c": "map", "d": "1"}
    assert data_of(result)["version"] == "1.0.0+0123456789ab"


def test_a_values_file_outside_the_chart_is_missing(helm, tmp_path):
    (tmp_path / "outside.yaml").write_text("a: 1")
    with pytest.raises(ChartRenderError, match="no values file"):
        rendered(write(tmp_path / "chart", {}), values=(ChartFile("../outside.yaml"),))


def test_a_plain_template_is_never_an_upgrade_and_has_its_own_capabilities(helm, tmp_path):
    facts = holding(
        release="print .Release.IsUpgrade .Release.Revision",
        version=".Capabilities.KubeVersion.Version",
        own='.Capabilities.APIVersions.Has "ops.example.com/v1"',
        found='lookup "v1" "Secret" "shop" "a" | len',
    )
    result = rendered(
        write(tmp_path, {"templates/a.yaml": facts}),
        plain_template=True,
        kube_version="1.29.3",
        api_versions=("ops.example.com/v1",),
        lookup=lambda *_: {"kind": "Secret"},
    )
    assert data_of(result) == {"release": "false 1", "version": "v1.29.3", "own": "true", "found": "0"}
    assert not result.uses_lookup


def test_unknown_values_make_unknown_what_depends_on_them_and_no_more(helm, tmp_path):
    facts = holding(
        host=".Values.host",
        word=".Values.word",
        encoded="b64enc .Values.host",
        number="int .Values.word",
        known=".Values.known",
        random="randAlphaNum 20",
    )
    values = {"host": Placeholder("web.${DOMAIN}"), "word": Unknown("ENC[a,b]"), "known": "yes"}
    result = rendered(write(tmp_path, {"templates/a.yaml": facts}), values=(values,))
    data = data_of(result)
    assert {key: type(value) for key, value in data.items()} == {
        **dict.fromkeys(("word", "encoded", "number"), Unknown),
        "host": Placeholder,
        "known": str,
        "random": str,
    }
    assert data["host"] == "web.${DOMAIN}"
    assert list(result.unstable.values()) == [[("data", "random")]]


SCHEMA = '{"properties": {"replicas": {"type": "integer"}, "name": {"type": "string"}}}'


def test_only_a_failure_that_the_unknown_values_cannot_explain_is_the_charts(helm, tmp_path):
    template = '{{ if eq (toString .Values.mode) "" "<nil>" "fast" }}{{ else }}{{ fail "bad" }}{{ end }}'
    chart = write(tmp_path, {"values.schema.json": SCHEMA, "templates/a.yaml": template + holding(a="1")})
    unknown = Placeholder("${VAR}")
    assert any("schema" in gap for gap in rendered(chart, values=({"replicas": unknown},)).unchecked)
    with pytest.raises(UnavailableError, match="not known"):
        rendered(chart, values=({"mode": unknown},))
    with pytest.raises(UnavailableError, match="not known"):
        rendered(chart, values=(Unknown("a whole file"), {"mode": "slow"}))
    for fault in ({"name": 1}, {"mode": "slow"}):
        with pytest.raises(ChartRenderError):
            rendered(chart, values=({"replicas": unknown, **fault},))


def test_what_is_only_assumed_of_the_cluster_does_not_fail_a_chart(helm, tmp_path):
    guard = '{{ if not (.Capabilities.APIVersions.Has "ops.example.com/v1") }}{{ fail "no" }}{{ end }}'
    files = {
        "Chart.yaml": described("shop") + "kubeVersion: <1.32",
        "templates/a.yaml": guard + holding(a="1"),
    }
    chart = write(tmp_path, files)
    assert any("custom APIs" in gap for gap in rendered(chart).unchecked)
    with pytest.raises(UnavailableError, match="--kube-version"):
        rendered(chart, server=None)
    with pytest.raises(ChartRenderError, match="kubeVersion"):
        rendered(chart, server=(1, 33))


def test_lookup_gets_the_clusters_answers_with_their_types(each_helm, tmp_path, runs):
    objects = {"db": {"data": {"word": 'a "b"\n{{ ü'}, "size": 2000000, "list": [None, True, 1.5]}}
    facts = holding(
        word='(lookup "v1" "Secret" $.Release.Namespace (print "d" "b")).data.word',
        size='(lookup "v1" "Secret" "shop" "db").size',
        piped='"db" | lookup "v1" "Secret" "shop" | len',
        absent='lookup "v1" "Secret" "shop" "gone" | empty',
        text='"lookup a b c d"',
    )
    chart = write(tmp_path / "chart", {"templates/a.yaml": facts})
    result = rendered(chart, lookup=lambda *asked: objects.get(asked[3], {}), cacheable=True)
    expected = {"size": "2000000", "piped": "3", "absent": "true", "text": "lookup a b c d"}
    assert data_of(result) == {"word": objects["db"]["data"]["word"], **expected}
    assert not (tmp_path / "cache").exists()


def test_a_lookup_that_cannot_be_answered_is_said(helm, tmp_path):
    chart = write(tmp_path, {"templates/a.yaml": holding(a='lookup "v1" "Node" "" "" | len')})
    result = rendered(chart, lookup=lambda *_: None)
    assert result.uses_lookup
    assert list(result.unchecked) == ["the chart's lookup of a Node, which could not be read"]


LOOP = '{{- range $name := keys .Values }}\n---\n{{ include "object" $name }}\n{{- end }}'
OBJECT = '{{ define "object" }}{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }} } }{{ end }}'


@pytest.mark.parametrize(
    ("template", "value", "renders", "is_unstable"),
    [
        (holding(a='"now and randAlpha"') + "{{/* randAlpha 3 */}}", "", 1, False),
        (holding(a="keys .Values | sortAlpha | toJson"), "", 1, False),
        (LOOP, "", 1, False),
        (holding(a="keys .Values | toJson"), "", 2, True),
        (holding(a="uuidv4"), "", 2, True),
        (holding(a="tpl .Values.b ."), '{{ print "x" (randAlpha 20) }}', 2, True),
    ],
)
def test_a_chart_is_rendered_again_only_if_it_can_differ(
    helm, tmp_path, runs, template, value, renders, is_unstable
):
    chart = write(tmp_path / "chart", {"templates/a.yaml": template, "templates/_a.tpl": OBJECT})
    result = rendered(chart, values=({"a": 1, "b": value},))
    assert (len(runs), bool(result.unstable)) == (renders, is_unstable)


def test_the_cache_serves_a_render_until_an_input_changes(helm, tmp_path, runs):
    chart = write(tmp_path / "chart", {"templates/a.yaml": holding(a=".Values.a")})
    for value, count in (("1", 1), ("1", 1), ("2", 2)):
        assert data_of(rendered(chart, values=({"a": value},), cacheable=True)) == {"a": value}
        assert len(runs) == count
    write(chart, {"templates/a.yaml": holding(b=".Values.a")})
    assert data_of(rendered(chart, values=({"a": "2"},), cacheable=True)) == {"b": "2"}
    rendered(chart, values=({"a": "2"},))
    assert len(runs) == 4


@pytest.mark.parametrize("template", [holding("Secret", a='"x"'), holding(a="randAlpha 20")])
def test_a_secret_or_a_random_value_is_not_cached(helm, tmp_path, runs, template):
    rendered(write(tmp_path / "chart", {"templates/a.yaml": template}), cacheable=True)
    assert not (tmp_path / "cache").exists()


def test_threads_share_one_packed_chart(helm, tmp_path, runs):
    chart, store = write(tmp_path / "chart", {"templates/a.yaml": holding(a="b64enc .Values.a")}), Store()
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda value: data_of(rendered(chart, store, values=({"a": value},))), "xyz")
    assert [base64.b64decode(one["a"]) for one in results] == [b"x", b"y", b"z"]
    assert len({id(command.archive) for command in runs}) == 1


def test_go_templates_get_their_data_as_the_dot_and_keep_their_text(each_helm):
    data = {"path": {"basename": "web"}, "none": None, "count": 3}
    batch = [
        (" {{ .path.basename | upper }}\n\n{{ $.count }} {{ keys . | len }}\n", data),
        ("{{ .missing }}", data),
        ("", data),
        ("{{ .missing }}", {"missing": "ü, {a}"}),
    ]
    assert evaluate(batch) == [" WEB\n\n3 3\n", "<no value>", "", "ü, {a}"]


@pytest.mark.parametrize("template", ["{{ .missing }}", '{{ env "HOME" }}', "{{ fail .word }}", "{{ .a"])
def test_a_go_template_that_fails_is_an_error_that_quotes_no_data(helm, template):
    with pytest.raises(ChartRenderError) as raised:
        evaluate([(template, {"word": "hunter2"})], missing_key_is_error=True)
    assert "hunter2" not in str(raised.value)


def test_a_secret_that_a_chart_looks_up_and_copies_elsewhere_is_not_shown(helm, tmp_path):
    secret = {"kind": "Secret", "data": {"word": base64.b64encode(b"hunter2-hunter2").decode()}}
    word = '(lookup "v1" "Secret" "shop" "db").data.word'
    facts = holding(encoded=word, url=f'{word} | b64dec | print "db://"', other='"plain"')
    data = data_of(rendered(write(tmp_path, {"templates/a.yaml": facts}), lookup=lambda *_: secret))
    assert data == {"encoded": "(from a Secret)", "url": "(from a Secret)", "other": "plain"}


@pytest.mark.parametrize("way", ["../../token", "../.git/config", "file://../../other"])
def test_a_repositorys_chart_reads_nothing_outside_its_files(helm, tmp_path, monkeypatch, way):
    write(tmp_path, {"token": "x", "repo/.git/config": "x", "other/Chart.yaml": described("other")})
    dependencies = [("other", "1.0.0", way)] if way.startswith("file:") else []
    files = {"Chart.yaml": described("shop", "1.0.0", *dependencies), "templates/a.yaml": holding(a="1")}
    chart = write(tmp_path / "repo/shop", files)
    (chart / "link").symlink_to("Chart.yaml" if dependencies else way)
    monkeypatch.chdir(tmp_path / "repo")
    with pytest.raises(CannotRunError, match="leads out of the repository"):
        rendered(chart)
    assert rendered(chart, may_leave_repository=True).manifests
