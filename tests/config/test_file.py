import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import kube_rehearse_schemas
from kube_rehearse.cli.options import APPLY_FLAGS, INPUT_FLAGS, STATE_FLAGS
from kube_rehearse.config import document
from kube_rehearse.config.file import read_config
from kube_rehearse.config.settings import field_of
from kube_rehearse.engine.registry import applier_names
from tests.support.cli import rehearse
from tests.support.manifests import config_map, write
from tests.support.repository import examples

SCHEMA = json.loads(Path(kube_rehearse_schemas.__file__).with_name("config.schema.json").read_text())


def test_format_1_always_opens():
    result = rehearse("--config", Path(__file__).with_name("format-1") / "rehearse.yaml", "-o", "json")
    assert (result.status, result.report["findings"]) == (0, [])
    assert result.report["targets"][0]["silenced"] == {"ignored": 1, "in the baseline": 1}


def test_keys_mirror_the_flags_but_for_those_that_reach_outside():
    Draft202012Validator.check_schema(SCHEMA)
    keys = SCHEMA["$defs"]["target"]["properties"]
    flags = {flag.field for flag in INPUT_FLAGS + APPLY_FLAGS + STATE_FLAGS}
    command_line_only = {"allow_remote", "post_renderer", "post_renderer_args", "no_cache"}
    assert set(map(field_of, keys)) == flags - command_line_only - {"roots"} | {"context", "after"}
    assert sorted(keys["applier"]["enum"]) == sorted(applier_names())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "format: 1\ntargets:\n  a:\n    file: [x]",
            ":4:5: targets.a.file is not a known key; did you mean files?",
        ),
        ("format: 1\ntargets:\n  a: {files: x}", ":3:7: targets.a.files must be a list"),
        ("format: 1\ntargets:\n  a: {files: [x], kube-version: 1.30}", "must be text (in quotes"),
        ("format: 1\ntargets:\n  a: {files: [x], kubeconfig: mine}", "kubeconfig is not a known key"),
        ("format: 1\ntargets:\n  a: {offline: true}", ":3:3: targets.a must have files, kustomize or chart"),
        (
            "format: 1\ntargets:\n  a: {files: [x], base: main, offline: true}",
            "each choose the cluster state",
        ),
        ("format: 1\ntargets:\n  app: {files: [x], after: [ap]}", "did you mean app?"),
        ("format: 1\ntargets:\n  a: {files: [x], after: [b]}\n  b: {files: [x], after: [a]}", "is circular"),
        ("format: 1\nrules: {shema: off}\ntargets:\n  a: {files: [x]}", ":2:9: there is no rule 'shema'"),
        ("format: 1\nignore:\n- rule: schema", "ignore[0] must have `reason`"),
        ("format: 1\ntargets:\n  a: {files: [x]}\n  a: {files: [y]}", ":4:3: the key 'a' is repeated"),
        ('{"format": 1, "rules": {}, "rules": {}}', "the key 'rules' is repeated"),
        ("format: 1\ntargets:\n  a: {chart: x, post-renderer: y}", "post-renderer is not a known key"),
        ("format: 1\nclusters:\n  a: {root: x, allow-remote: true}", "allow-remote is not a known key"),
        ("format: 1\nclusters:\n  a: {base: main}", ":3:3: clusters.a must have `root`"),
        ("format: 2\nnew: true", "format 2 needs a newer kubectl-rehearse"),
        ("targets: {}", "must have `format`"),
        ("format: 1\ntargets: [", ".rehearse.yaml:"),
        ("", "expected one mapping"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    (tmp_path / ".rehearse.yaml").write_text(text)
    result = rehearse(cwd=tmp_path)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_it_is_found_from_a_subfolder_and_flags_override_it(tmp_path):
    write(tmp_path / "deploy/app.json", config_map())
    (tmp_path / ".rehearse.yaml").write_text(
        "{format: 1, targets: {a: {files: [deploy], namespace: x, snapshot: no.json}}}"
    )
    report = rehearse("-o", "json", "-n", "shop", "--offline", cwd=tmp_path / "deploy").report
    assert [step["object"]["namespace"] for step in report["plan"]] == ["shop"]


def test_paths_start_from_the_file_and_remote_charts_stay_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    targets = {
        "a": {"chart": "oci://example.com/web", "set-file": ["a=x.txt,b=y.txt"]},
        "b": {"chart": "stable/web", "version": "1.x"},
    }
    clusters = {"prod": {"root": "clusters/prod"}}
    settings = {"defaults": {"kube-version": "1.33", "wait": True}, "targets": targets, "clusters": clusters}
    config = read_config(str(write(Path("sub/config.json"), {"format": 1, **settings})))
    assert [target.input.chart for target in config.targets.values()] == [
        "oci://example.com/web",
        "stable/web",
    ]
    assert config.targets["a"].input.set_file == ("a=sub/x.txt,b=sub/y.txt",)
    prod = config.clusters["prod"]
    assert (prod.input.roots, prod.state.kube_version, prod.apply.wait) == (
        ("sub/clusters/prod",),
        (1, 33),
        False,
    )


def test_every_example_of_the_manual_opens(tmp_path):
    configs = [text for text in examples("configuration.md") if text.startswith("format:")]
    assert len(configs) == 3
    for text in configs:
        (tmp_path / "config").write_text(text)
        config = read_config(str(tmp_path / "config"))
        assert config.targets or config.clusters


def test_the_file_is_parsed_once_however_many_ignores_it_has(tmp_path, monkeypatch):
    parsed, parse = [], document.documents_of
    monkeypatch.setattr(document, "documents_of", lambda text: parsed.append(text) or parse(text))
    (tmp_path / "config").write_text("format: 1\nignore:\n" + "- {rule: schema, reason: old}\n" * 50)
    assert [one.written_at.line for one in read_config(str(tmp_path / "config")).ignores] == list(
        range(3, 53)
    )
    assert len(parsed) == 1
