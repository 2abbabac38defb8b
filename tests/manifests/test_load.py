import io
import os
from pathlib import Path

import pytest

from kube_rehearse.manifests.load import load
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import InputOptions
from tests.support.trees import config_map, names, write_tree


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*files, dialect="kubectl", **options):
    return load(InputOptions(files, **options), dialect)


def test_folders_are_entered_only_when_recursive_and_links_to_them_never():
    write_tree(
        {f"d/{name}": config_map(name) for name in ("b.yml", "a/z é.yaml", "c.YAML", "a.yaml", "d.txt")}
    )
    Path("d/loop").symlink_to("..")
    assert names(read("d")) == ["a.yaml", "b.yml"]
    assert names(read("d/d.txt", "./d/", recursive=True)) == ["d.txt", "a/z é.yaml", "a.yaml", "b.yml"]


def test_a_path_that_does_not_exist_is_a_glob():
    write_tree({name: config_map(f"'{name}'") for name in ("b.yaml", "a.yaml", "[a].yaml")})
    assert names(read("?.yaml", "[a].yaml")) == ["a.yaml", "b.yaml", "[a].yaml"]


def test_stdin(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(config_map("a").encode("utf-16"))))
    assert read("-").manifests[0].origin.file == "<stdin>"


@pytest.mark.parametrize(
    ("path", "message"), [("no.yaml", "does not exist"), ("https://a.invalid/a", "no URL")]
)
def test_what_cannot_be_read_stops_the_run(path, message):
    with pytest.raises(CannotRunError, match=message):
        read(path)


def test_other_files_go_on_after_one_that_is_broken_or_too_large():
    write_tree({"a.yaml": "a: [", "b.yaml": "", "c.yaml": config_map("c")})
    os.truncate("b.yaml", 2**30)
    found = read(".")
    assert [(one.rule, one.location.file) for one in found.problems] == [
        ("parse-error", "a.yaml"),
        ("input-limit", "b.yaml"),
    ]
    assert names(found) == ["c"]


STRAYS = {
    ".github/workflows/ci.yml": ("on: push\njobs: {}\n", "a workflow"),
    "Chart.yaml": ("apiVersion: v2\nname: a\n", "a chart's description"),
    "kind.yaml": ("apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n", "a kind configuration"),
    "kustomization.yaml": ("resources: [a.yaml]\n", "a kustomization"),
    "package.json": ('{"name": "a"}', "not a manifest"),
    "values.yaml": ("kind: Deployment\nreplicas: 1\nreplicas: 2\n", "a values file"),
}


def test_strays_in_a_folder_are_skipped_and_one_warning_says_that_kubectl_would_fail():
    write_tree({"a.yaml": config_map("a"), **{name: text for name, (text, _) in STRAYS.items()}})
    found = read(".", recursive=True)
    assert found.skipped == {name: what for name, (_, what) in STRAYS.items()}
    assert [(one.rule, one.severity) for one in found.problems] == [("not-a-manifest", "warning")]
    assert names(found) == ["a"]


def test_pipes_and_broken_links_in_a_folder_are_not_opened():
    os.mkfifo("pipe.yaml")
    Path("loop.yaml").symlink_to("loop.yaml")
    assert list(read(".").skipped) == ["loop.yaml", "pipe.yaml"]


def test_a_named_stray_and_a_manifest_without_its_kind_are_errors():
    write_tree({"values.yaml": "replicas: 1\n", "d/a.yaml": "apiVersion: v1\nmetadata: {name: a}\n"})
    assert [one.severity for one in read("values.yaml", "d").problems] == ["error", "error"]


def test_argo_cd_passes_over_strays_and_marked_files():
    marked = "# +argocd:skip-file-rendering\n" + config_map("b")
    write_tree({"a.yaml": config_map("a"), "b.yaml": marked, "c.yaml": "a: [", "values.yaml": "a: 1\n"})
    write_tree({"d.jsonnet": "local a = 1; {}"})
    found = read(".", dialect="argocd")
    assert (names(found), found.problems, len(found.skipped)) == (["a"], [], 4)


def test_flux_enters_every_folder_and_reads_no_json():
    write_tree({"d/a.yaml": config_map("a"), "b.json": config_map("b")})
    assert names(read(".", dialect="flux")) == ["a"]


@pytest.mark.parametrize(
    ("again", "dialect", "severity"),
    [("a: b", "kubectl", "note"), ("a: c", "kubectl", "warning"), ("a: b", "flux", "error")],
)
def test_a_key_repeated_with_its_value_loses_nothing(tmp_path, again, dialect, severity):
    write_tree({"a.yaml": f"{config_map('a')}data:\n  a: b\n  {again}\n"}, tmp_path)
    (problem,) = load(InputOptions(files=(str(tmp_path / "a.yaml"),)), dialect).problems
    assert problem.severity.value == severity
