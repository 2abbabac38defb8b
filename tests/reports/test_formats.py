import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from kube_rehearse.engine.registry import format_names
from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write

HOSTILE = "x\n::error::a | <script>b</script> \x1b[31m ##[error] [c](https://example.com) `d` @e {0} 100%"


@pytest.fixture
def report(tmp_path):
    def render(output, *objects, name="app.json"):
        write(tmp_path / name, *objects)
        return rehearse("-f", name, "--offline", "--kube-version", "1.34", "-o", output, cwd=tmp_path).out

    return render


@pytest.fixture
def hostile(report):
    objects = [config_map(HOSTILE, {"a": HOSTILE}), config_map(HOSTILE, {"a": "b"})]
    return lambda output: report(output, *objects, name="a,b:\n::warning::c.json")


@pytest.mark.parametrize("output", format_names())
def test_no_format_lets_a_name_reach_the_terminal_or_the_runner(hostile, output):
    text = hostile(output)
    assert "\x1b" not in text
    assert "##[" not in text
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
    assert all(re.match(r"::error file=[^:,]+,line=", line) for line in commands)
    assert bool(commands) == (output == "github")


def test_json_keeps_a_name_exactly(hostile):
    assert json.loads(hostile("json"))["plan"][0]["object"]["name"] == HOSTILE


def test_markdown_renders_a_name_as_text(hostile):
    html = MarkdownIt("commonmark").enable("table").render(hostile("markdown"))
    assert "&lt;script&gt;" in html
    tags = {"p", "strong", "code", "pre", "ul", "li", "br", "details", "summary", "sub"}
    assert set(re.findall(r"<(\w+)", html)) <= tags


def test_markdown_fits_a_comment_and_keeps_errors_first(report):
    invalid = [config_map(f"Bad-{n}", {f"key {n}": "v"}) for n in range(400)]
    text = report("markdown", *invalid)
    assert len(text) < 65536
    assert "(error `invalid-value`)" in text
    assert "Left out for length" in text
    assert "```diff" not in text


def test_junit_fails_only_the_objects_at_fault(report):
    root = ElementTree.fromstring(report("junit", config_map("Bad"), config_map("fine")))
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    assert root.find(".//testcase[failure]").get("name") == "ConfigMap default/Bad"


def test_junit_is_well_formed_whatever_the_names(hostile):
    assert "<script>" in ElementTree.fromstring(hostile("junit")).find(".//failure").text


def test_sarif_has_what_github_requires(report):
    (run,) = json.loads(report("sarif", config_map(), config_map(data={"a": "c"}), name="my app.json"))[
        "runs"
    ]
    for rule in run["tool"]["driver"]["rules"]:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription"))
        assert rule["help"]["text"]
    (result,) = run["results"]
    assert (result["ruleId"], result["level"], len(result["relatedLocations"])) == (
        "duplicate-object",
        "error",
        1,
    )
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app.json"},
        "region": {"startLine": 5, "startColumn": 3, "endLine": 5, "endColumn": 9},
    }
    assert result["partialFingerprints"]["primaryLocationLineHash"]


def test_a_clean_sarif_run_has_empty_results(report):
    assert json.loads(report("sarif", config_map()))["runs"][0]["results"] == []


def test_gitlab_fingerprints_are_distinct_and_survive_moved_lines(report):
    invalid = [config_map("Bad"), config_map("Worse")]
    first, moved = (json.loads(report("gitlab", *before, *invalid)) for before in ([], [deployment()]))
    assert len({issue["fingerprint"] for issue in first}) == 2
    assert [issue["fingerprint"] for issue in first] == [issue["fingerprint"] for issue in moved]
    assert first[0]["location"]["lines"] != moved[0]["location"]["lines"]


def test_paths_start_from_the_top_of_the_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    write(tmp_path / "deploy/app.json", config_map("Bad"))
    out = rehearse("-f", "./app.json", "--offline", "-o", "github", cwd=tmp_path / "deploy").out
    assert out.startswith("::error file=deploy/app.json,line=5,")


def test_text_shows_many_findings_with_one_cause_as_one(report):
    text = report("text", *(config_map(f"Bad-{number}") for number in range(30)))
    assert text.count("error[invalid-value]") == 1
    assert "(and 29 more like it)" in text
    assert text.startswith("Will fail: 30 errors.")


def test_diff_shows_real_changes_and_marks_restarts(tmp_path):
    write(tmp_path / "old.json", deployment(container={"resources": {"requests": {"cpu": 0.5}}}))
    new = deployment(image="example.com/web:2", container={"resources": {"requests": {"cpu": "500m"}}})
    new["spec"]["replicas"] = 3
    write(tmp_path / "new.json", new)
    lines = rehearse("-f", "new.json", "--base", "old.json", "--diff", cwd=tmp_path).out.splitlines()
    assert sorted(line.strip() for line in lines if line.startswith("    ")) == [
        "spec.replicas: 1 -> 3",
        'spec.template.spec.containers[0].image: "example.com/web:1" -> "example.com/web:2"  [restarts pods]',
    ]
