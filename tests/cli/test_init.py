import pytest

from tests.support.applications import git, initialised, planned
from tests.support.cli import rehearse
from tests.support.trees import config_map, write_tree


def test_the_file_runs_as_written(tmp_path):
    files = {"web/a.yaml": config_map("a"), "web/b.yml": config_map("b"), "top.yaml": config_map("top")}
    _, said = initialised(tmp_path, files)
    assert "Found 2 manifest folders." in said
    assert planned(tmp_path) == {"web": ["a", "b"], "root": ["top"]}
    assert rehearse("--offline", "--fail-on=note", cwd=tmp_path).status == 0


@pytest.mark.parametrize("make", [lambda path: path.write_text("mine"), lambda path: path.symlink_to("gone")])
def test_it_never_overwrites(tmp_path, make):
    write_tree({"web/a.yaml": config_map("a")}, tmp_path)
    make(config := tmp_path / ".rehearse.yaml")
    refused, printed = rehearse("init", cwd=tmp_path), rehearse("init", "--stdout", cwd=tmp_path)
    assert (refused.status, printed.status) == (2, 0)
    assert "already exists" in refused.err
    assert "files: [web]" in printed.out
    assert not config.exists() or config.read_text() == "mine"


def test_with_nothing_found_it_says_why_and_writes_nothing(tmp_path):
    write_tree({"app.json": "{}", "examples/a.yaml": config_map("a")}, tmp_path)
    result = rehearse("init", cwd=tmp_path)
    assert result.status == 2
    assert "Left out 1 manifest folder (examples)" in result.err
    assert not (tmp_path / ".rehearse.yaml").exists()


def test_names_stay_text(tmp_path):
    names = [
        "yes",
        "1.30",
        "null",
        "a: b #c",
        "*x",
        "-",
        "x\nfail-on: note",
        "é\x1b[2J\x85\u2028",
        "[a]",
        "<<",
        "😀",
    ]
    targets, said = initialised(tmp_path, {f"{name}/a.yaml": config_map("a") for name in names})
    assert {name: keys["files"] for name, keys in targets.items()} == {name: [name] for name in names}
    assert planned(tmp_path).keys() == set(names)
    assert "\x1b" not in said


def test_a_name_cannot_leave_its_comment(tmp_path):
    files = {"x\n  evil: {}\x1b/kustomization.yaml": "resources: []", "web/a.yaml": config_map("a")}
    targets, said = initialised(tmp_path, files)
    assert list(targets) == ["web"]
    assert "\x1b" not in said


def test_what_git_ignores_is_passed_over(tmp_path):
    git(tmp_path, "init")
    files = {".gitignore": "out/\n", "out/a.yaml": config_map("a"), "web/a.yaml": config_map("a")}
    assert list(initialised(tmp_path, files)[0]) == ["web"]
