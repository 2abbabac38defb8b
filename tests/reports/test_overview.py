"""What a reviewer reads first, in text and in Markdown."""

import json
from contextlib import chdir

import pytest

from kube_rehearse.engine.registry import format_names, renderer_named
from kube_rehearse.model.findings import Finding, Location, Severity
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Coverage, Report, TargetResult
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from tests.support.manifests import config_map, deployment

both = pytest.mark.parametrize("output", ["text", "markdown"])


def result(name, steps=(), findings=(), cause=""):
    state = ClusterState(Basis.BASE, "base main")
    rehearsal = Rehearsal(Input(), ApplyOptions("flux"), state, state, list(steps))
    return TargetResult(name, rehearsal, list(findings), cause=cause)


def step(action, before, after, **more):
    return Step(id_of(before), before["apiVersion"], action, None, before, after, **more)


def refused(name, cause="", **more):
    before = deployment(name)
    message = f"{id_of(before)} cannot change its selector"
    commands = (f"kubectl delete deployment {name}",)
    finding = Finding(
        "immutable-selector", Severity.ERROR, message, "keep it", id_of(before), commands=commands
    )
    steps = [step(Action.REJECT, before, deployment(name, selector={"a": "b"}))]
    return result(f"prod/{name}", steps, [finding._replace(**more)], cause)


def updated(name):
    old, new = (config_map(name, {f"key{n}": word * 20 for n in range(20)}) for word in ("old", "new"))
    return result(f"prod/{name}", [step(Action.UPDATE, old, new)])


def rendered(output, *results, **settings):
    return renderer_named(output)(Report(list(results), {}, **settings))


@both
def test_the_first_line_has_the_verdict_the_totals_and_the_coverage(output):
    first = rendered(output, updated("a"), refused("b"), coverage=Coverage(90, 3, 2)).splitlines()[0]
    assert "Will fail: 1 error." in first
    assert "Plan: 1 refused, 1 to update. Rehearsed 2 of 3 affected applications; 87 unchanged." in first


@both
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"coverage": Coverage(9, 0, 0)}, "The change affects none of 9 applications."),
        ({"coverage": Coverage(9, 1, 0)}, "Not fully rehearsed"),
        ({"failures": ["it broke"]}, "Could not run"),
    ],
)
def test_a_report_with_no_results_says_why(output, settings, words):
    assert words in rendered(output, **settings).splitlines()[0]


@both
def test_one_cause_is_shown_once_with_the_commands_for_all(output):
    text = rendered(output, *(refused(f"web{n}", "chart 4.0.1") for n in range(29)))
    assert text.count("immutable-selector") == 1
    assert "chart 4.0.1 changes the selector of 29 workloads" in text
    assert text.count("kubectl delete deployment") == 29


@both
def test_a_remedy_that_differs_is_not_lost_in_the_group(output):
    assert "it goes down" in rendered(
        output, refused("a", "chart 2"), refused("b", "chart 2", remedy="it goes down")
    )


def test_a_remedy_that_differs_in_one_clause_is_not_repeated():
    one, other = (refused(name, "chart 2", remedy=f"delete it, {name}; then apply") for name in ("a", "b"))
    assert 'for Deployment b: the same, with "b" in place of "a"' in rendered("text", one, other)


@both
def test_findings_of_the_base_come_last_and_are_counted_apart(output):
    text = rendered(output, refused("old", is_new=False), refused("new", is_new=True))
    assert "Will fail: 1 error (1 error from before)." in text
    assert text.index("Deployment new cannot") < text.index("Deployment old cannot")


@pytest.mark.parametrize(("only_new", "icon", "failures"), [(False, "❌", 1), (True, "✅", 0)])
def test_only_new_excuses_a_finding_of_the_base(only_new, icon, failures):
    old = refused("old", is_new=False)
    assert rendered("markdown", old, only_new=only_new).startswith(f"{icon} **No new findings")
    assert f'failures="{failures}"' in rendered("junit", old, only_new=only_new)


def test_diffs_are_left_out_before_the_one_error_is():
    text = rendered("markdown", *(updated(f"app{n}") for n in range(199)), refused("last"))
    assert len(text.encode()) < 65_536
    assert "Deployment last cannot change its selector" in text[:400]
    assert "kubectl delete deployment last" in text
    assert "@@ Deployment last  (reject) @@" in text
    assert "diffs. `-o json --diff` has everything" in text
    assert text.count("<details>") == text.count("</details>")


@both
def test_restarts_images_and_every_deletion_are_named_without_a_diff(output):
    new = deployment(image="example.com/web:2@sha256:abc", container={"env": [{"name": "MODE"}]})
    gone = [step(Action.DELETE, config_map(f"gone{n}"), None, why="pruned") for n in range(40)]
    text = rendered(output, result("a", [step(Action.UPDATE, deployment(), new, restarts=True), *gone]))
    summary = text.partition("```diff")[0].replace("→", "->").replace("`", "")
    assert "Deployment web: image, env changed" in summary
    assert "example.com/web:1 -> 2\n" in summary
    assert all(f"ConfigMap gone{n}" in summary for n in range(40))


@pytest.mark.parametrize("output", format_names())
def test_what_was_not_rehearsed_reaches_every_format(tmp_path, output):
    finding = Finding("not-rehearsed", Severity.WARNING, "the chart is not at hand", "pull it")
    with chdir(tmp_path):
        assert "the chart is not at hand" in rendered(output, result("a", findings=[finding]))


PATHS = {
    "github": lambda text: [
        line.split("file=")[1].split(",col")[0].replace(",line=", ":") for line in text.splitlines()
    ],
    "gitlab": lambda text: [
        f"{one['location']['path']}:{one['location']['lines']['begin']}" for one in json.loads(text)
    ],
    "sarif": lambda text: [
        f"{at['physicalLocation']['artifactLocation']['uri']}:{at['physicalLocation']['region']['startLine']}"
        for one in json.loads(text)["runs"][0]["results"]
        for at in one["locations"]
    ],
}


@pytest.mark.parametrize("output", PATHS)
@pytest.mark.parametrize(
    ("locations", "expected"),
    [
        ([Location("web/templates/a.yaml", 2)], "web/templates/a.yaml:2"),
        ([Location("web/templates/a.yaml", 55)], "web/templates/a.yaml:1"),
        ([Location("<stdin>", 55, template="web/templates/a.yaml")], "web/templates/a.yaml:1"),
        ([Location("gone.yaml", 5), Location("web/templates/a.yaml", 2)], "web/templates/a.yaml:2"),
        ([Location("../outside.yaml")], "README.md:1"),
        ([Location("web")], "README.md:1"),
        ([], "README.md:1"),
    ],
)
def test_code_hosts_get_only_lines_of_the_repository(tmp_path, output, locations, expected):
    for file in ("outside.yaml", "top/.git/HEAD", "top/README.md", "top/web/templates/a.yaml"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text("a: 1\nb: 2\n")
    with chdir(tmp_path / "top"):
        assert PATHS[output](rendered(output, refused("a", locations=tuple(locations)))) == [expected]


@pytest.mark.parametrize("output", sorted(set(format_names()) - {"gitlab"}))
def test_a_related_location_keeps_its_label(tmp_path, output):
    (tmp_path / "values.yaml").write_text("a: 1\nb: 2\n")
    places = (Location("values.yaml"), Location("values.yaml", 2, label="the value that feeds it"))
    with chdir(tmp_path):
        assert "the value that feeds it" in rendered(output, refused("a", locations=places))


@both
def test_a_downloaded_chart_gets_no_line_number(output):
    text = rendered(output, refused("a", locations=(Location("web-1.0.0", template="web/templates/a.yaml"),)))
    assert "web/templates/a.yaml" in text
    assert "web-1.0.0:1" not in text


def test_many_annotations_of_one_line_do_not_crowd_out_another(tmp_path):
    (tmp_path / "a.yaml").write_text("a: 1\nb: 2\n")
    results = [refused(f"w{n}", locations=(Location("a.yaml", 1 if n < 20 else 2),)) for n in range(21)]
    with chdir(tmp_path):
        assert PATHS["github"](rendered("github", *results))[:2] == ["a.yaml:1", "a.yaml:2"]
