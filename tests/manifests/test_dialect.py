"""What each spelling means, here and to real kubectl."""

import json
import subprocess

import pytest

from kube_rehearse.manifests.load import load
from kube_rehearse.model.targets import InputOptions
from tests.support.programs import kubernetes_program

HEAD = "apiVersion: example.com/v1\nkind: X\nmetadata: {name: NAME}\n"
AS_JSON = '{"apiVersion": "example.com/v1", "kind": "X", "metadata": {"name": "NAME"}, "v": %s}'
LIST = "apiVersion: example.com/v1\nkind: XList\nitems:\n"

FILES = {
    "booleans": (HEAD + "v: [yes, on, y, N, Off, yEs]", [[True, True, True, False, False, "yEs"]]),
    "numbers": (
        HEAD + "v: [0644, 0o644, 0x1F, 1_000, 089, 1e3, +1, 1.0]",
        [[420, 420, 31, 1000, 89, 1000, 1, 1]],
    ),
    "text": (HEAD + "v:\n- 2001-01-01\n- =\n- 1:30\n- 7e10123", [["2001-01-01", "=", "1:30", "7e10123"]]),
    "keys": (HEAD + "v: {80: a, on: b, 1.10: c}", [{"80": "a", "true": "b", "1.1": "c"}]),
    "null-key": (HEAD + "v: {~: a}", []),
    "infinity": (HEAD + "v: .inf", []),
    "tags": (HEAD + "v: [!!str 1, !!int '2', !!binary aGk=, !other 3]", [["1", 2, "hi", "3"]]),
    "merge": (HEAD + "a: &a {x: 1}\nv: {<<: [*a, {x: 2, z: 2}], z: 3}", [{"x": 1, "z": 3}]),
    "late-merge-wins": (HEAD + "v: {x: 1, <<: {x: 2}}", [{"x": 2}]),
    "alias-of-itself": (HEAD + "v: &a [*a]", []),
    "duplicate-key": (HEAD + "v: 1\nv: 2", [2]),
    "colons-in-brackets": (
        HEAD + 'v: [http://a:80,\n  --b=:1, {"c":d}]',
        [["http://a:80", "--b=:1", {"c": "d"}]],
    ),
    "escaped-apostrophe": (HEAD + 'v: "it\\\'s"', ["it's"]),
    "escaped-slash": (HEAD + 'v: "a\\/b"', []),
    "no-last-newline": (HEAD + "v: |\n  a", ["a\n"]),
    "crlf": ((HEAD + "v: |\n  a\n  b\n").replace("\n", "\r\n"), ["a\nb\n"]),
    "tab-after-colon": (HEAD + "v:\t1\t", [1]),
    "tab-as-indent": (HEAD + "v:\n\ta: 1", []),
    "bom": ("\ufeff" + HEAD + "v: é", ["é"]),
    "utf-16": ((HEAD + "v: é\r\n").encode("utf-16"), ["é"]),
    "latin-1": ((HEAD + "v: é").encode("latin-1"), ["\ufffd"]),
    "empty-documents": ("---\n# c\n--- # note\n" + HEAD + "v: 1\n...\n---\nnull\n---\n", [1]),
    "text-after-the-end": (HEAD + "v: 1\n...\nv: 2\n", [1]),
    "bad-separator": (HEAD + "v: 1\n----\n" + HEAD + "v: 2", []),
    "rest-of-file-is-dropped": (HEAD + "v: 1\n---\nv: [\n---\n" + HEAD + "v: 3", [1]),
    "json-stream": (AS_JSON % "1.0" + AS_JSON % '"\\ud83d"', [1, "\ufffd"]),
    "json-then-yaml": (AS_JSON % '"\\/"' + "\n---\n" + HEAD + "v: 2", ["/", 2]),
    "json-with-yaml-in-it": (AS_JSON % "[yes,]", [[True]]),
    "list-lends-its-type": (LIST + "- {metadata: {name: NAME}, v: 1}", [1]),
}


def write(folder, name):
    text = FILES[name][0]
    if isinstance(text, bytes):
        data = text.replace("NAME".encode("utf-16-le"), name.encode("utf-16-le")).replace(
            b"NAME", name.encode()
        )
    else:
        data = text.replace("NAME", name).encode()
    (folder / f"{name}.yaml").write_bytes(data)
    return str(folder / f"{name}.yaml")


@pytest.mark.parametrize("name", FILES)
def test_value(name, tmp_path):
    found = load(InputOptions((write(tmp_path, name),)), "kubectl")
    assert json.dumps([manifest.body["v"] for manifest in found.manifests]) == json.dumps(FILES[name][1])
    assert FILES[name][1] or found.problems[0].severity == "error"


@pytest.mark.real
def test_kubectl_reads_the_same_objects_in_the_same_order(tmp_path):
    for number, name in enumerate(FILES):
        (folder := tmp_path / ["", "a", "a-b", "a/Z"][number % 4]).mkdir(parents=True, exist_ok=True)
        write(folder, name)
    command = [kubernetes_program("kubectl"), "label", "--local", "-R", "-f", tmp_path, "-o", "json", "x-"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    real = json.loads("[" + printed.replace("\n}\n{", "\n},{") + "]")
    ours = load(InputOptions((str(tmp_path),), recursive=True), "kubectl").manifests
    assert [(one.body["metadata"]["name"], one.body["v"]) for one in ours] == [
        (one["metadata"]["name"], one["v"]) for one in real
    ]
