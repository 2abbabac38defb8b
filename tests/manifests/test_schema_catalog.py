"""`--crds` with a folder of JSON Schemas, in the form that kubeconform's converter gives them."""

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import write

CLOSED = {"type": "object", "additionalProperties": False}
SPEC = {
    "size": {"type": ["integer", "null"], "minimum": 1},
    "port": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
    "labels": {"type": "object", "additionalProperties": {"type": "string"}},
    "values": {
        **CLOSED,
        "properties": {"a": {"type": "string"}},
        "x-kubernetes-preserve-unknown-fields": True,
    },
    "odd": {**CLOSED, "properties": {"properties": {"type": "string"}, "additionalProperties": False}},
    "shared": {"$ref": "#/definitions/shared"},
}
EITHER = [{"properties": {"size": {}}, "additionalProperties": False, "required": ["size"]}]
SCHEMA = {"type": "object", "properties": {"spec": {**CLOSED, "properties": SPEC, "oneOf": EITHER}}}
VALID = {
    "size": 1,
    "port": "http",
    "labels": {"a": "b"},
    "values": {"anything": [1]},
    "odd": {"properties": "x"},
    "shared": {"a": 1},
}


def widget(version="v1", **spec):
    head = {"apiVersion": f"shop.example.com/{version}", "kind": "Widget"}
    return {**head, "metadata": {"name": "a"}, "spec": VALID | spec}


def errors(folder, body, *flags):
    write(folder / "input.json", body)
    flags = flags or ("--offline",)
    report = rehearse("-f", "input.json", "--crds", "schemas", "-o", "json", *flags, cwd=folder).report
    return [finding["field"] for finding in report["findings"]]


@pytest.mark.parametrize("name", ["shop.example.com/widget_v1.json", "widget-shop-v1.json", "widget_v1.json"])
def test_each_layout(tmp_path, name):
    write(tmp_path / "schemas" / name, SCHEMA)
    assert errors(tmp_path, widget()) == []
    assert errors(tmp_path, widget(size=0)) == ["spec.size"]


@pytest.mark.parametrize("fault", [{"sise": 1}, {"port": True}, {"labels": "a"}])
def test_faults_are_found(tmp_path, fault):
    write(tmp_path / "schemas/widget_v1.json", SCHEMA)
    assert errors(tmp_path, widget(**fault)) == [f"spec.{next(iter(fault))}"]


def test_it_says_nothing_of_what_it_lacks_and_reads_nothing_that_is_not_used(tmp_path):
    write(tmp_path / "schemas/widget_v1.json", SCHEMA)
    (tmp_path / "schemas/other.example.com").mkdir()
    (tmp_path / "schemas/other.example.com/widget_v1.json").write_text("{broken")
    write(tmp_path / "old.json", widget("v1beta1", size=0))
    assert errors(tmp_path, widget("v2", size=0)) == []
    assert errors(tmp_path, widget(), "--base", "old.json") == []
