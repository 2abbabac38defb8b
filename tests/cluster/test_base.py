import os
import subprocess
from pathlib import Path

import pytest

from kube_rehearse.cluster.base import base_input, without_history
from kube_rehearse.manifests.load import load
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import InputOptions
from tests.support.charts import described
from tests.support.programs import kubernetes_program
from tests.support.trees import config_map, names, write_tree


@pytest.fixture(autouse=True)
def in_new_repository(tmp_path, monkeypatch):
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init", "-b", "main")


def git(*arguments, data=None):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode().strip()


def commit(files):
    write_tree(files)
    git("add", ".")
    git("commit", "-m", "change")


def old_names(base, *files, **options):
    with base_input(base, InputOptions(files, **options)) as old:
        return names(load(old, "kubectl"))


@pytest.mark.parametrize(("old", "new"), [("deploy", "apps/web"), ("deploy/a.yaml", "deploy/web.yaml")])
def test_a_path_that_was_renamed_keeps_its_history(old, new):
    commit({"deploy/a.yaml": config_map("kept"), "apps/other.yaml": config_map("other")})
    git("mv", old, new)
    assert old_names("HEAD", new) == ["kept"]


def test_a_new_folder_has_no_history_in_one_that_gave_it_a_file():
    commit({"staging/a.yaml": config_map("promoted"), "staging/b.yaml": config_map("other")})
    Path("prod").mkdir()
    git("mv", "staging/a.yaml", "prod/a.yaml")
    assert old_names("HEAD", "prod") == []


def test_a_branch_means_its_merge_base_and_a_tag_means_itself():
    commit({"a.yaml": config_map("shared")})
    git("branch", "feature")
    commit({"a.yaml": config_map("later")})
    git("tag", "v2")
    git("switch", "feature")
    commit({"a.yaml": config_map("mine")})
    assert [old_names(ref, "a.yaml") for ref in ("main", "v2", "HEAD")] == [["shared"], ["later"], ["mine"]]


def test_paths_are_taken_from_the_working_directory_and_new_ones_are_empty(monkeypatch):
    commit({"d/é b.yaml": config_map("a"), "d/e/b.yaml": config_map("b"), "c.yaml": config_map("c")})
    write_tree({"d/new.yaml": config_map("new")})
    monkeypatch.chdir("d")
    assert old_names("HEAD", "new.yaml", "../c.yaml", "*/b.y*", str(Path.cwd() / "é b.yaml")) == [
        "c",
        "b",
        "a",
    ]
    assert old_names("HEAD", ".", recursive=True) == ["b", "a"]


def test_before_the_first_commit_head_is_empty():
    write_tree({"a.yaml": config_map("a")})
    assert old_names("HEAD", "a.yaml") == []


@pytest.mark.real
def test_a_kustomization_is_built_from_its_own_old_tree_and_no_more_is_copied(monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    generator = "configMapGenerator: [{name: old, files: [a.txt], options: {disableNameSuffixHash: true}}]"
    files = {"envs/prod/kustomization.yaml": "resources: [../../base]", "base/kustomization.yaml": generator}
    commit({**files, "base/a.txt": "a", "other/a.yaml": ""})
    write_tree({"base/kustomization.yaml": generator.replace("old", "new")})
    with base_input("HEAD", InputOptions(kustomize="envs/prod")) as old:
        assert names(load(old, "kubectl")) == ["old"]
        assert not Path(old.kustomize, "../../other").exists()
    assert not Path(old.kustomize).exists()


def test_a_chart_gets_its_old_values_and_local_dependencies():
    chart = "dependencies: [{name: lib, repository: 'file://../lib'}]"
    commit({"web/Chart.yaml": chart, "web/Chart.lock": "1", "lib/templates/_a.tpl": "", "values.yaml": "old"})
    write_tree({"values.yaml": "new", "added.yaml": ""})
    with base_input("HEAD", InputOptions(chart="web", values=("values.yaml", "added.yaml"))) as old:
        assert [Path(values).read_text() for values in old.values] == ["old"]
        assert Path(old.chart, "../lib/templates/_a.tpl").exists()


@pytest.mark.parametrize(
    ("then", "lock", "is_lent"),
    [
        (("db", "1.2.0", "https://a.example"), "", True),
        (("db", "1.x", "https://a.example"), "", True),
        (("db", "1.x", "https://a.example"), "dependencies: [{name: db, version: 1.1.0}]", False),
        (("db", "1.1.0", "https://a.example"), "", False),
        (("db", "1.2.0", "https://b.example"), "", False),
        (("other", "1.2.0", "https://a.example"), "", False),
    ],
)
def test_the_work_tree_lends_the_dependencies_that_did_not_change(then, lock, is_lent):
    commit(
        {"web/Chart.yaml": described("web", "1.0.0", then), "web/Chart.lock": lock, ".gitignore": "charts/"}
    )
    write_tree({"web/Chart.yaml": described("web", "2.0.0", ("db", "1.2.0", "https://a.example"))})
    write_tree(
        {"web/charts/db/Chart.yaml": described("db", "1.2.0"), "web/charts/own/Chart.yaml": "name: own"}
    )
    with base_input("HEAD", InputOptions(chart="web")) as old:
        assert Path(old.chart, "charts/db/Chart.yaml").exists() == is_lent
        assert Path(old.chart, "charts/own/Chart.yaml").exists()
    assert Path("web/charts/own/Chart.yaml").exists()


def test_values_with_no_history_serve_both_revisions():
    commit({"web/Chart.yaml": "", "script.sh": "old", ".gitignore": "decrypted.yaml"})
    write_tree({"script.sh": "new", "decrypted.yaml": "a: 1"})
    new = InputOptions(
        chart="web", values=("decrypted.yaml", "-"), set_file=("a=script.sh,b=decrypted.yaml",)
    )
    with base_input("HEAD", new) as old:
        assert (old.values, old.set_file[1]) == (new.values, "b=decrypted.yaml")
        assert Path(old.set_file[0].removeprefix("a=")).read_text() == "old"
        assert without_history(new, old) == ()


@pytest.mark.parametrize(
    "new",
    [InputOptions(files=("a.yaml", "out")), InputOptions(chart="out"), InputOptions(chart="oci://a/out")],
)
def test_an_input_that_git_does_not_track_is_said_not_to_be_compared(new):
    commit({"a.yaml": config_map("a"), ".gitignore": "out/"})
    write_tree({"out/Chart.yaml": ""})
    with base_input("HEAD", new) as old:
        assert ["out was not compared" in one.cause for one in without_history(new, old)] == [True]


@pytest.mark.parametrize("setting", ["attribute", "autocrlf", "none"])
def test_old_files_have_the_line_endings_of_a_checkout(setting):
    git("config", "core.autocrlf", str(setting == "autocrlf").lower())
    attributes = "*.bat text eol=crlf" if setting == "attribute" else ""
    commit(
        {
            "d/kustomization.yaml": "",
            "d/same.bat": "a\nb\n",
            "d/edited.bat": "a\n",
            ".gitattributes": attributes,
        }
    )
    for name in ("same", "edited"):
        Path(f"d/{name}.bat").write_bytes(b"a\r\nb\r\n")
    with base_input("HEAD", InputOptions(kustomize="d")) as old:
        found = [Path(old.kustomize, f"{name}.bat").read_bytes() for name in ("same", "edited")]
    assert found == ([b"a\nb\n", b"a\n"] if setting == "none" else [b"a\r\nb\r\n", b"a\r\n"])


def test_links_are_followed_within_the_tree_only(tmp_path):
    write_tree({"../outside/a.yaml": config_map("outside"), "real/a.yaml": config_map("a"), "d/.keep": ""})
    links = {"d/in.yaml": "../via/a.yaml", "via": "real", "d/up.yaml": "../../outside/a.yaml"}
    links |= {"d/absolute.yaml": tmp_path / "outside/a.yaml", "d/loop.yaml": "loop.yaml", "d/self": "."}
    for link, target in links.items():
        Path(link).symlink_to(target)
    commit({})
    assert old_names("HEAD", "d", "via/a.yaml", recursive=True) == ["a", "a"]


def test_a_malformed_tree_writes_nothing_outside(tmp_path, monkeypatch):
    def store(kind, data):
        return bytes.fromhex(git("hash-object", "-w", "--literally", "-t", kind, "--stdin", data=data))

    (tmp_path / "temp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    file, link = store("blob", config_map("a").encode()), store("blob", b"..")
    inner = store("tree", b"100644 escaped.yaml\0" + file)
    entries = [
        b"40000 ..\0" + inner,
        b"100644 ../escaped.yaml\0" + file,
        b"120000 d\0" + link,
        b"40000 d\0" + inner,
    ]
    malformed = git("commit-tree", "-m", "malformed", store("tree", b"".join(entries)).hex())
    assert old_names(malformed, ".", recursive=True) == ["a"]
    assert not list(tmp_path.rglob("escaped.yaml"))


def test_a_submodule_is_read_at_its_old_commit(monkeypatch):
    git("init", "vendor")
    for name in ("old", "new"):
        with monkeypatch.context() as inside:
            inside.chdir("vendor")
            commit({"a.yaml": config_map(name)})
        commit({})
    assert old_names("HEAD~1", ".", recursive=True) == ["old"]


@pytest.mark.parametrize("ref", ["nonesuch", "--output=written", "HEAD:a.yaml"])
def test_a_bad_ref_is_named(ref):
    commit({"a.yaml": config_map("a")})
    with pytest.raises(CannotRunError, match="neither a path nor a commit"):
        old_names(ref, "a.yaml")
    assert not Path("written").exists()


def test_a_shallow_clone_is_told_to_fetch(monkeypatch):
    commit({"a.yaml": config_map("a")})
    git("branch", "old")
    commit({"a.yaml": config_map("b")})
    git("clone", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    for ref, advice in {
        "HEAD~1": "fetch-depth: 0",
        "origin/old": "fetch-depth: 0",
        "old": "origin/old",
    }.items():
        with pytest.raises(CannotRunError, match=advice):
            old_names(ref, "a.yaml")


def test_what_git_cannot_answer_stops_the_run():
    commit({"a.yaml": config_map("a"), "main/a.yaml": config_map("a")})
    write_tree({"../b.yaml": config_map("b")})
    for base, files, message in [
        ("main", ["a.yaml"], "both a path and a git ref"),
        ("HEAD", ["-"], "standard input"),
        ("HEAD", ["a.yaml", "../b.yaml"], "outside the repository"),
    ]:
        with pytest.raises(CannotRunError, match=message):
            old_names(base, *files)


def test_a_path_stands_for_the_input():
    write_tree({"before/d/a.yaml": config_map("a"), "after/d/a.yaml": "", "old/kustomization.yaml": ""})
    assert old_names("before", "after", recursive=True) == ["a"]
    assert old_names("before/d/a.yaml", "-") == ["a"]
    with base_input("old", InputOptions(kustomize="new")) as old:
        assert old == InputOptions(kustomize="old")


def test_a_path_may_be_a_checkout_of_the_old_tree():
    write_tree({f"../old/{name}/a.yaml": config_map(name) for name in ("crds", "apps", "other")})
    assert old_names("../old", "crds", "apps/a.yaml", "added") == ["crds", "apps"]


def test_the_base_of_a_remote_chart_is_an_old_chart_or_a_checkout_of_old_values():
    write_tree({"values.yaml": "", "old/Chart.yaml": "", "old/values.yaml": "", "checkout/values.yaml": ""})
    new = InputOptions(chart="oci://registry.example/web", values=("values.yaml",))
    for base, changed in {"old": {"chart": "old"}, "checkout": {"values": ("checkout/values.yaml",)}}.items():
        with base_input(base, new) as old:
            assert old == new._replace(**changed)
