"""Charts as Helm leaves them."""

import pytest

from kube_rehearse.manifests.charts.dependencies import sources_of
from kube_rehearse.manifests.charts.files import read_chart
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference
from tests.support.charts import described, render, run_helm, write

REPOSITORY = "https://charts.example"
NAMED = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Chart.Name }}-{{ .Chart.Version }}'}}"


def chart_in(folder, version="1.0.0", *dependencies):
    return write(
        folder, {"Chart.yaml": described(folder.name, version, *dependencies), "templates/a.yaml": NAMED}
    )


def names(rendered):
    return sorted(manifest.body["metadata"]["name"] for manifest in rendered.manifests)


@pytest.fixture
def nested(tmp_path):
    chart_in(tmp_path / "lib")
    chart_in(tmp_path / "db", "1.0.0", ("lib", "1.x", "file://../lib"))
    return chart_in(tmp_path / "shop", "1.0.0", ("db", "1.0.0", "file://../db"))


@pytest.mark.real
def test_what_helm_builds_and_packs_is_read_with_its_nested_archives(each_helm, nested, tmp_path):
    expected = ["db-1.0.0", "lib-1.0.0", "shop-1.0.0"]
    assert names(render(nested)) == expected
    for name in ("db", "shop"):
        run_helm("dependency", "build", "--skip-refresh", tmp_path / name)
    run_helm("package", nested, "-d", tmp_path)
    for chart in (nested, tmp_path / "shop-1.0.0.tgz"):
        rendered = render(chart)
        assert (names(rendered), rendered.omissions) == (expected, [])


@pytest.mark.real
def test_a_built_dependency_that_is_out_of_date_is_said_to_be(helm, tmp_path):
    chart = chart_in(tmp_path / "shop", "1.0.0", ("db", "1.x", "file://../db"))
    run_helm("package", chart_in(tmp_path / "db"), "-d", chart / "charts")
    write(tmp_path / "db", {"Chart.yaml": described("db"), "templates/new.yaml": NAMED})
    assert "differs from" in render(chart).omissions[0].cause
    chart_in(chart, "1.0.0", ("db", "2.0.0", REPOSITORY))
    assert "asks for db 2.0.0, but charts/ holds 1.0.0" in render(chart).omissions[0].cause


@pytest.mark.real
def test_a_missing_dependency_comes_from_the_archives_at_its_locked_version(helm, tmp_path):
    for version in ("1.0.0", "1.1.0"):
        run_helm("package", chart_in(tmp_path / "db", version), "-d", tmp_path)
    chart = chart_in(tmp_path / "shop", "1.0.0", ("db", "^1", REPOSITORY))
    with pytest.raises(UnavailableError, match="needs its dependency db"):
        render(chart)
    assert names(render(chart, chart_archives=str(tmp_path)))[0] == "db-1.1.0"
    (chart / "Chart.lock").write_text("dependencies: [{name: db, version: 1.0.0}]")
    assert names(render(chart, chart_archives=str(tmp_path)))[0] == "db-1.0.0"


def test_a_cycle_of_dependencies_ends(nested, tmp_path):
    chart_in(tmp_path / "lib", "1.0.0", ("shop", "1.0.0", "file://../shop"), ("web", "2.x", REPOSITORY))
    with pytest.raises(CannotRunError, match="lead back to itself"):
        render(nested)
    assert sources_of(nested) == (
        [tmp_path / "db", tmp_path / "lib"],
        [ChartReference(REPOSITORY, "web", "2.x")],
    )


@pytest.mark.real
@pytest.mark.parametrize("rules", ["", "*.txt\n/a/b/\n", "b/\n[^C]*.md", "!*.yaml"])
def test_helmignore_leaves_what_helm_would_pack(helm, tmp_path, rules):
    files = dict.fromkeys(("x.txt", "x.md", "C.md", "a/b/x.yaml", "c/b", "templates/.hidden", "b/y.txt"), "")
    chart = write(tmp_path / "shop", {".helmignore": rules, **files})
    run_helm("package", chart, "-d", tmp_path)
    assert read_chart(chart).keys() == read_chart(tmp_path / "shop-1.0.0.tgz").keys()
