"""What a source's artifact leaves out."""

import pytest

from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.findings import Severity
from tests.support.flux_program import flux_build, kustomization
from tests.support.gitops_builds import GIT, build_flux
from tests.support.trees import config_map, names, write_tree

PATHS = ("apps/a", "apps/old/b", "apps/web/old", "apps/web/c")
FILES = {f"{path}.yaml": config_map(path.rpartition("/")[2]) for path in PATHS}


@pytest.mark.real
@pytest.mark.parametrize(
    "patterns",
    [
        "# c.yaml\nold/",
        "old*",
        "/*\n!/apps/web/",
        "/*\n!/apps/web/*.yaml\nc.*",
        "apps/*\n!b.yaml",
        "apps/**/?.yaml\n!c.yaml",
        "**/web",
        "apps/web/**",
        "[^a].yaml",
        "[a-b].yaml  ",
        "/web\n/a.yaml\nweb/c.yaml",
    ],
)
def test_patterns_match_as_in_the_flux_program(tmp_path, patterns):
    write_tree(FILES | {".sourceignore": patterns}, tmp_path)
    real = parse_documents(flux_build(tmp_path, kustomization()).stdout, "flux")
    assert sorted(names(build_flux(tmp_path, path="./"))) == sorted(body["metadata"]["name"] for body in real)


@pytest.mark.parametrize(
    ("files", "ignore", "kept"),
    [
        ({}, "", "a b c old"),
        ({"docs/.sourceignore": "# only a comment"}, "", "a b c old"),
        ({"docs/.sourceignore": "*.md"}, "", "a d b c old"),
        ({}, "old/", "a d c old"),
        ({".sourceignore": "?.yaml", "apps/web/.sourceignore": "!c.yaml"}, "", "c old"),
        ({"apps/.sourceignore": "/web"}, "!old.yaml", "a d b old"),
        (
            {"apps/.sourceignore": "kustomization.yaml", "apps/web/kustomization.yaml": "["},
            "!\nx\\",
            "a d b c old",
        ),
    ],
)
def test_any_pattern_turns_the_defaults_off_and_the_nearest_decides(tmp_path, files, ignore, kept):
    write_tree(FILES | files | {"apps/.github/d.yaml": config_map("d")}, tmp_path)
    found = build_flux(tmp_path, {**GIT, "spec": {"ignore": ignore}}, path="apps")
    assert (names(found), found.problems) == (kept.split(), [])


@pytest.mark.parametrize(("source", "severity"), [(GIT, Severity.ERROR), (None, Severity.WARNING)])
def test_a_file_that_is_no_manifest_is_certain_to_fail_only_if_the_source_is_known(
    tmp_path, source, severity
):
    write_tree({"app/.sops.yaml": "creation_rules: []", "app/a.yaml": config_map("a")}, tmp_path)
    assert build_flux(tmp_path, source).problems == []
    write_tree({".sourceignore": "*.md"}, tmp_path)
    assert [problem.severity for problem in build_flux(tmp_path, source).problems] == [severity]


@pytest.mark.real
@pytest.mark.parametrize(("source", "severity"), [(GIT, Severity.ERROR), (None, Severity.WARNING)])
def test_a_build_cannot_read_an_image_or_a_link(tmp_path, source, severity):
    own = "resources: [link.yaml]\nconfigMapGenerator:\n- {name: a, files: [logo.png]}"
    write_tree({"app/kustomization.yaml": own, "app/logo.png": "x", "b.yaml": config_map("b")}, tmp_path)
    (tmp_path / "app/link.yaml").symlink_to("../b.yaml")
    found = build_flux(tmp_path, source)
    assert [(one.severity, one.location.line) for one in found.problems] == [(severity, 1), (severity, 3)]
    assert len(found.manifests) == (0 if source else 2)
