"""Directory sources. The expected results are those of argo-cd's reposerver/repository/repository_test.go."""

import json

import pytest

from tests.support.gitops import config
from tests.support.gitops_builds import build_argo_source
from tests.support.trees import config_map, names, write_tree

ONE = json.dumps(config("one"))


@pytest.mark.parametrize(
    ("directory", "found"),
    [
        ({}, "top"),
        ({"recurse": True}, "top deep"),
        ({"recurse": True, "include": "sub/deep.yaml"}, "deep"),
        ({"recurse": True, "include": "*.yaml"}, "top deep"),
        ({"recurse": True, "include": "**/*.yaml"}, "deep"),
        ({"recurse": True, "include": "{top,none}.yaml"}, "top"),
        ({"recurse": True, "exclude": "sub/deep.yaml"}, "top"),
        ({"recurse": True, "exclude": "*.yaml"}, ""),
        ({"include": "*.sealed"}, ""),
        ({"include": "*.sealed", "disableExtensionFilter": True}, "sealed"),
    ],
)
def test_files_are_chosen_by_the_directory_settings(tmp_path, directory, found):
    files = {
        "top.yaml": config_map("top"),
        "sub/deep.yaml": config_map("deep"),
        "a.sealed": config_map("sealed"),
    }
    write_tree(files, tmp_path / "app")
    assert names(build_argo_source(tmp_path, directory=directory)) == found.split()


@pytest.mark.parametrize(
    ("name", "text", "fails"),
    [
        ("a.json", ONE, False),
        ("a.json", f"{ONE}\n{ONE}", True),
        ("a.json", "[", True),
        ("a.json", config_map("a"), True),
        ("a.yaml", "some: [other, yaml]", False),
        ("a.yaml", f"{config_map('a')}---\n---\n", False),
        ("a.yaml", f"{config_map('a')}---\nsome: other", True),
        ("a.yaml", config_map("{{ a . }}-b"), True),
        ("a.yaml", config_map("{{ a . }}-b") + "# +argocd:skip-file-rendering", False),
    ],
)
def test_which_files_fail_the_sync(tmp_path, name, text, fails):
    write_tree({name: text}, tmp_path / "app")
    assert bool(build_argo_source(tmp_path).first_error) == fails


@pytest.mark.parametrize(
    ("target", "found", "fails"),
    [("../a.yaml", ["a"], False), ("none", [], False), ("../../a.yaml", [], True)],
)
def test_a_link_may_not_leave_the_repository(tmp_path, target, found, fails):
    write_tree(
        {"a.yaml": config_map("outside"), "source/a.yaml": config_map("a"), "source/app/README": ""}, tmp_path
    )
    (tmp_path / "source/app/link.yaml").symlink_to(target)
    built = build_argo_source(tmp_path / "source")
    assert (names(built), bool(built.first_error)) == (found, fails)


@pytest.mark.parametrize("path", ["gone", "..", "/"])
def test_a_path_that_names_no_folder_of_the_repository_fails(tmp_path, path):
    assert build_argo_source(tmp_path, path=path).first_error.location.file == "application.yaml"
