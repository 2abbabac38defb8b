import json

import pytest

from kube_rehearse.manifests.text import parse_documents, read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Placeholder, Unknown

CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
SECRET = CONFIG.replace("ConfigMap", "Secret")
POD = """\
# a comment
---
apiVersion: v1
kind: Pod
spec:
  containers:
  - name: a
    args: [x, {deep: 1}]
  -   name: b
      "image": c
"""


def read(text, dialect="kubectl"):
    return read_text(text, "f.yaml", dialect)


def problems(text, dialect="kubectl"):
    return [(one.rule, one.severity, one.location.line) for one in read(text, dialect).problems]


@pytest.mark.parametrize("ending", ["", "x: &only-the-exact-parser-reads-this 1\n"])
@pytest.mark.parametrize(
    ("path", "place"),
    [
        ((), (3, 1, 10)),
        (("spec", "containers", 1), (9, 7, 4)),
        (("spec", "containers", 1, "image"), (10, 7, 7)),
        (("spec", "containers", 0, "args", 1, "deep"), (8, 16, 4)),
        (("spec", "containers", 7, "image"), (6, 3, 10)),
    ],
)
def test_a_field_is_located_at_its_key_or_nearest_ancestor(path, place, ending):
    location = read(POD + ending).manifests[0].origin.locate(path)
    assert (location.line, location.column, location.length) == place
    assert location.excerpt == POD.splitlines()[location.line - 1]


def test_a_merged_field_is_located_at_its_anchor():
    origin = read(CONFIG + "  labels: &l\n    a: b\ndata:\n  <<: *l\n").manifests[0].origin
    assert origin.locate(("data", "a")).line == 6


def test_items_of_a_json_list_are_located():
    items = [{"apiVersion": "v1", "kind": "X", "note": "\U0001f600"}, {"apiVersion": "v1", "kind": "Y"}]
    text = "\n" + json.dumps({"kind": "List", "items": items}, indent="\t")
    assert read(text).manifests[1].origin.locate(("kind",)).line == 12


def test_nested_lists_flatten_breadth_first():
    text = "kind: List\nitems:\n- {kind: AList, apiVersion: v1, items: [{}]}\n- {kind: B, apiVersion: v1}\n"
    assert [manifest.body["kind"] for manifest in read(text).manifests] == ["B", "A"]


@pytest.mark.parametrize(
    "text",
    [
        SECRET + "stringData:\n  a: hunter2\n",
        SECRET + "strngData: {a: hunter2}\n",
        "data: hunter2\n" + SECRET,
        "data: hunter2\nkind: Secret\n",
        SECRET + "type: Opaque # hunter2\n",
        SECRET + "data:\n  a: hunter2\n  a: hunter2\n",
        SECRET + "data:\n  a: *hunter2\n",
        SECRET + "data:\n  a: hunter2: b\n",
        SECRET + "data:\n  a: !!int hunter2\n",
        SECRET + "data:\n  a: {{ hunter2 }}\n",
        SECRET + "--- hunter2\n",
        'data:\n  a: "hunter2\n' + SECRET,
        "password: hunter2: b\n",
        "hunter2\n",
        SECRET + "data:\n  a: hunter2\n" + CONFIG,
        SECRET.replace("Secret", "${KIND}") + "data:\n  a: hunter2\n",
        '{"apiVersion": "v1", "kind": "Secret", "data": {"a": "hunter2"}}',
        '{"apiVersion": "v1", "kind": "X"} {"apiVersion": "v1", "kind": "Secret", "data": {"a": "hunter2"}}',
        "{kind: List, items: [{apiVersion: v1, kind: X}, {apiVersion: v1, kind: Secret, data: hunter2}]}",
        "apiVersion: v1\nkind: SecretList\nitems:\n- data:\n    a: hunter2\n",
    ],
)
def test_nothing_shows_a_secrets_value(text):
    found = read(text)
    paths = [
        (),
        ("metadata", "name"),
        ("kind",),
        ("type",),
        ("data", "a"),
        ("stringData", "a"),
        ("strngData",),
    ]
    shown = [*found.problems, *(one.origin.locate(path) for one in found.manifests for path in paths)]
    assert shown
    assert "hunter2" not in repr(shown)


def test_a_secrets_name_is_shown():
    assert read(SECRET).manifests[0].origin.locate(("metadata", "name")).excerpt == "  name: a"


def test_sops_values_are_unknown_and_its_key_is_dropped():
    text = SECRET + "data:\n  a: ENC[AES256_GCM,data:x,type:str]\nsops:\n  mac: ENC[AES256_GCM,data:y]\n"
    body = read(text).manifests[0].body
    assert type(body["data"]["a"]) is Unknown
    assert "sops" not in body


def test_an_object_whose_kind_is_encrypted_is_skipped():
    found = read("apiVersion: ENC[AES256_GCM,data:x]\nkind: ENC[AES256_GCM,data:y]\nsops: {}\n")
    assert (found.manifests, found.problems, list(found.skipped)) == ([], [], ["f.yaml"])


def test_variables_are_placeholders_in_manifests_only():
    text = CONFIG + "data:\n  a: x-${TAG:=1}\n  b: $(POD) ${{ c }}\n"
    assert [type(value) for value in read(text).manifests[0].body["data"].values()] == [Placeholder, str]
    assert type(parse_documents(text, "f")[0]["data"]["a"]) is str


def test_helms_messages_are_skipped_and_its_sources_are_kept():
    text = (
        f"WARNING: config is readable: yes\nNAME: demo\nHOOKS:\n"
        f"---\n# Source: c/templates/hook.yaml\n{CONFIG}"
        f"MANIFEST:\n---\n# Source: c/templates/a.yaml\n{CONFIG}---\n{CONFIG}\n"
        "NOTES:\n1. Run: this: [\n---\nBye\n"
    )
    found = read(text, "helm")
    assert [one.origin.template for one in found.manifests] == [
        "c/templates/hook.yaml",
        *["c/templates/a.yaml"] * 2,
    ]
    assert all(one.body == parse_documents(CONFIG, "f")[0] for one in found.manifests)
    assert found.manifests[2].origin.locate(("kind",)).line == 19
    assert found.problems == []
    assert problems(text) == [("not-a-manifest", "note", 1)]


def test_helm_lets_a_document_start_on_the_separators_line():
    assert len(read(f"{CONFIG}---{CONFIG}", "helm").manifests) == 2


def test_flux_reads_yaml_1_2():
    assert read(CONFIG + "v: {a: yes, <<: {a: 2}}\n", "flux").manifests[0].body["v"] == {"a": "yes"}
    assert problems(CONFIG + "v: 1\nv: 2\n", "flux") == [("duplicate-key", "error", 6)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (CONFIG + "data:\n  a: {{ .Values.a }}\n", ("unrendered-template", "error", 6)),
        ("{{- if .Values.on }}\n" + CONFIG + "{{- end }}\n", ("unrendered-template", "error", 1)),
        (CONFIG + "  labels:\n    {{- include 'a' . }}\n    b: c\n", ("unrendered-template", "error", 6)),
        (CONFIG + "data:\n  a: '{{ $labels.b }}'\n c: d\n", ("parse-error", "error", 7)),
        (CONFIG + "data:\n  a: 'open\n\n\n", ("parse-error", "error", 6)),
        (CONFIG + "...\n" + CONFIG, ("parse-error", "warning", 6)),
        (CONFIG + "data:\n  a: caf\ufffd\n", ("parse-error", "warning", 6)),
        (CONFIG + "  name: b\n", ("duplicate-key", "warning", 5)),
        ('{"apiVersion": "v1", "kind": "X",\n"kind": "Y"}', ("duplicate-key", "warning", 2)),
        ('{"apiVersion": "v1", "kind": "X", "kind": "Y"}', ("duplicate-key", "warning", 1)),
        (CONFIG + "---\napiVersion: v1\nkind: 7\n", ("not-a-manifest", "error", 7)),
    ],
)
def test_problems_are_named_and_located(text, problem):
    assert problems(text) == [problem]


def test_ignore_comments_are_told_from_text_that_looks_like_them():
    text = CONFIG + (
        "---\n# rehearse-ignore above\n# more\n\nkind: X # rehearse-ignore beside\n"
        "a: |\n  # rehearse-ignore block\nb: ' # rehearse-ignore quoted'\n"
        "# c: 1 # rehearse-ignore disabled\nd: 1\n"
    )
    assert [(at.line, rest) for at, rest in read(text).ignore_comments] == [(9, " above"), (9, " beside")]


def laughs(levels):
    return "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9 if n else 'x'}]\n" for n in range(levels))


@pytest.mark.parametrize(
    "text",
    [
        laughs(30),
        f"a: &a {'x' * 2**20}\nb: [{'*a,' * 100}]",
        "a: " + "[" * 100_000,
        "".join(" " * depth + "a:\n" for depth in range(129)),
        '{"a":' * 129 + "1" + "}" * 129,
        "".join(f"a{n}: &a{n} {'[' * 50}{f'*a{n - 1}' if n else ''}{']' * 50}\n" for n in range(3)),
    ],
    ids=["aliases", "aliased-text", "brackets", "indents", "json", "depth-through-aliases"],
)
def test_text_past_a_limit_is_refused(text):
    assert [problem.rule for problem in read(text).problems] == ["input-limit"]
    with pytest.raises(CannotRunError, match=r"f:\d+:\d+: "):
        parse_documents(text, "f")


@pytest.mark.parametrize(
    "text",
    ["".join(" " * depth + "a:\n" for depth in range(128)), '{"a":' * 128 + "1" + "}" * 128, laughs(3)],
)
def test_text_at_a_limit_is_read(text):
    assert len(parse_documents(text, "f")) == 1
