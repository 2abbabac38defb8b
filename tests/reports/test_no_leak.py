"""Values planted at every position of a Secret, wherever a Secret can be, reach no output."""

import base64
import json
import re
from contextlib import chdir

import pytest

from kube_rehearse.engine.registry import format_names
from kube_rehearse.manifests.syntax.writing import yaml_document
from kube_rehearse.model.objects import LAST_APPLIED
from tests.support.cli import rehearse
from tests.support.trees import write_tree

# As it is, and in base64.
PLANTED = re.compile(r"planted|cGxhbnRl|8675309")
EVERY_FORMAT = [f"--output={name}=out/{name}" for name in format_names()]
FLAGS = ("--kube-version", "1.34", "--diff", *EVERY_FORMAT)


@pytest.fixture(autouse=True)
def outputs(tmp_path):
    (tmp_path / "out").mkdir()
    with chdir(tmp_path):
        yield lambda: {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}


def secret(n, *, valid=False):
    value = f"planted-{n}"
    body = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": "db",
            "labels": {"checksum": value},
            "annotations": {"note": value, LAST_APPLIED: json.dumps({"stringData": {"a": value}})},
        },
        "data": {"encoded": base64.b64encode(value.encode()).decode()},
        "stringData": {"plain": value, "lines": f"one\n{value}\nthree\n", "long": "x" * 200 + value},
    }
    if valid:
        return body
    body["metadata"]["stringData"] = {"misplaced": value}
    body["data"] |= {"raw": f"{value}!", "pin": 86753090 + n, "nested": {"a": value}, "listed": [value]}
    body["stringData"] |= {f"{value}+/line": "", f"password:{value}": None}
    return body | {"dta": {"a": value}, "password": value}


def named(api_version, kind, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "db"}, **fields}


def release(**values):
    return named("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"values": values})


def application(**helm):
    return named("argoproj.io/v1alpha1", "Application", spec={"source": {"helm": helm}})


PLACES = {
    "itself": lambda s: s,
    "lower case": lambda s: s | {"kind": "secret"},
    "upper case": lambda s: s | {"kind": "SECRET"},
    "misspelt": lambda s: s | {"kind": "Secert"},
    "wrong group": lambda s: s | {"apiVersion": "core/v1"},
    "in a List": lambda s: {"apiVersion": "v1", "kind": "List", "items": [s]},
    "in a custom resource": lambda s: named("example.com/v1", "Wrapper", spec={"manifest": s}),
    "in its list": lambda s: named("example.com/v1", "Wrapper", spec={"manifests": [s]}),
    "as text": lambda s: named("v1", "ConfigMap", data={"secret.yaml": yaml_document(s)}),
    "as JSON text": lambda s: named("v1", "ConfigMap", data={"secret.json": json.dumps(s)}),
    "in values": lambda s: release(extraObjects=[s]),
    "as values": lambda s: release(secrets={"db": {"data": s["data"]}}, db={"stringData": s["stringData"]}),
    "as a password": lambda s: release(auth={"rootPassword": s["stringData"]["plain"]}),
    "in a values file": lambda s: application(values=yaml_document({"extraObjects": [s]})),
    "as its password": lambda s: application(values=f"a: 1\ntoken: {s['stringData']['plain']}\n"),
    "as a parameter": lambda s: application(
        parameters=[{"name": "a.apiKey", "value": s["stringData"]["plain"]}]
    ),
}
places = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


def leaks(result, files):
    texts = {"stdout": result.out, "stderr": result.err, **files}
    return {
        name: found.string[max(0, found.start() - 80) : found.end()]
        for name, text in texts.items()
        if (found := PLANTED.search(text))
    }


@places
@pytest.mark.parametrize("valid", [True, False])
def test_no_report_or_saved_state_shows_a_value(outputs, place, valid):
    old, one, other = (yaml_document(place(secret(n, valid=valid))) for n in (1, 2, 3))
    write_tree({"old.yaml": old, "new.yaml": one + other})
    result = rehearse("-f", "new.yaml", "--base", "old.yaml", "--save-state", "out/state", *FLAGS)
    assert result.status == 1, result.err
    assert len(outputs()) == len(format_names()) + 1
    assert leaks(result, outputs()) == {}


@places
def test_a_definition_that_gains_a_secret_shows_none_of_it(outputs, place):
    body = place(secret(1))
    write_tree({"new.yaml": yaml_document(named(body["apiVersion"], body["kind"])) + yaml_document(body)})
    result = rehearse("-f", "new.yaml", "--offline", *FLAGS)
    assert result.status == 1, result.err
    assert leaks(result, outputs()) == {}


@places
def test_no_diff_of_fix_shows_a_value(outputs, place):
    write_tree({"new.yaml": yaml_document(place(secret(1, valid=True))) * 2})
    result = rehearse("fix", "-f", "new.yaml", "--offline", *FLAGS)
    assert leaks(result, outputs()) == {}
    assert "-(hidden)" in result.out or "error" in outputs()["text"]


@pytest.mark.real
def test_the_lines_of_a_key_in_an_env_file_are_not_shown_as_key_names(outputs):
    lines = ["-----BEGIN KEY-----", "planted+abc/" * 5, "planted0" * 8, "plantedAb==", "-----END KEY-----"]
    generator = "secretGenerator: [{name: key, envs: [key.env], options: {disableNameSuffixHash: true}}]\n"
    write_tree({"old/kustomization.yaml": generator, "old/key.env": "KEY=a\n"})
    write_tree({"new/kustomization.yaml": generator, "new/key.env": "KEY=" + "\n".join(lines)})
    for new, old, status in (("new", "old", 1), ("old", "new", 0)):
        result = rehearse("-k", new, "--base", old, "--save-state", "out/state", *FLAGS)
        assert result.status == status, result.err
        assert leaks(result, outputs()) == {}


def test_a_value_of_any_name_is_hidden_if_a_secret_is_made_of_it(outputs):
    for name, n in (("old", 1), ("new", 2)):
        made = named("v1", "Secret", stringData={"url": f"db://admin:planted-{n}@host"})
        write_tree(
            {f"{name}.yaml": yaml_document(release(db=f"planted-{n}", tag=f"v1.{n}")) + yaml_document(made)}
        )
    result = rehearse("-f", "new.yaml", "--base", "old.yaml", *FLAGS)
    assert leaks(result, outputs()) == {}
    assert 'spec.values.tag: "v1.1" -> "v1.2"' in outputs()["text"]
    assert "data.url: (hidden) -> (hidden)" in outputs()["text"]


def test_a_rule_of_the_user_cannot_quote_a_value(outputs):
    rule = """
from kube_rehearse.api import Problem, Severity, Spot, rule

@rule("quoting", Severity.ERROR, "Quotes", "Quotes")
def quoting(rehearsal):
    for step in rehearsal.steps:
        yield Problem(f"it holds {step.manifest.body['stringData']['plain']}", "mend it", (Spot(step),))
"""
    write_tree({"rule.py": rule, "new.yaml": yaml_document(secret(1, valid=True))})
    result = rehearse("-f", "new.yaml", "--offline", "--rules", "rule.py", *FLAGS)
    assert "it holds (hidden)" in outputs()["text"], result.err
    assert leaks(result, outputs()) == {}


@pytest.mark.parametrize("depth", [250, 900])
def test_deep_json_in_an_annotation_is_no_crash(outputs, depth):
    note = '{"token":' * depth + "1" + "}" * depth
    body = named("v1", "ConfigMap") | {"metadata": {"name": "Bad", "annotations": {"note": note}}}
    write_tree({"new.yaml": yaml_document(body)})
    assert rehearse("-f", "new.yaml", "--offline", *FLAGS).status == 1
