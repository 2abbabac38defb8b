"""Strategies for small Flux sources and their Kustomizations, with the oddities that users write."""

import json

from hypothesis import strategies as st

VALUES = (
    *("web", "Web.Example.com", "a/b/c.tar.gz", "two words", "x", "é-ü", "1.2.3", "nginx:1.25", "a=b"),
    *("80", "012", "012345678901", "1e3", "1.10", "0x1F", "1_000", "12:30", "2024-01-02", "-5"),
    *("true", "yes", "No", "null", "~", "", " padded ", "'80'", '"80"', "line\nbreak"),
    *("*.example.com", "*/5 * * * *", "it's", 'say "hi"', "a: b", "a #b", "#c", "[1, 2]", '{"a":1}', "- x"),
    *("@at", "%p", "`t`", "!t", "&a b", "|", "back\\slash", "a,b", "$B", "${B}"),
)
EXPRESSIONS = (
    *("${A}", "${A}", "${A}", "${B}", "$A", "$${A}", "$$", "$$${A}", "${#A}"),
    *(
        "${A^}",
        "${A^^}",
        "${A,}",
        "${A,,}",
        "${A,^}",
        "${A:1}",
        "${A:1:2}",
        "${A: -2}",
        "${A:0:99}",
        "${A:x}",
    ),
    *(
        "${A#w}",
        "${A#*/}",
        "${A##*/}",
        "${A%.*}",
        "${A%%.*}",
        "${A#[^a]}",
        "${A#[!w]}",
        "${A#?}",
        "${A%${B}}",
    ),
    *("${A/e/o}", "${A//./-}", "${A/#w/W}", "${A/%b/B}", "${A/e/}", "${A//\\//_}", "${A/#w/}", "${A/e/${B}}"),
    *(
        "${A:=d}",
        "${C:=d e}",
        "${C:-${B}}",
        "${C=x}",
        "${C:+x}",
        "${A:?x}",
        "${C:=}",
        "${C:=a${A}b}",
        "${C:='1'}",
    ),
)
FAULTY_EXPRESSIONS = ("${C}", "${}", "${{ x }}", "${a.b}", "${A-x}", "${A", "${A#}", "${A:}", "${A^^^}")
SURROUNDINGS = (
    *(
        "{}",
        "{}",
        "{}",
        "a-{}",
        "{}.example.com",
        "note: {}",
        "{} #1",
        " {}",
        "'{}'",
        '"{}"',
        "*{}",
        "it's {}",
    ),
    *("one\n{}\n", "{}\ntwo", " one\n{}\n\n", "tab\t{}", "{} \nx", "{}{}", "é {}", "- {}"),
)
# As they stand in a file.
SCALARS = (
    "text",
    '"1"',
    "1",
    "1.50",
    "true",
    "yes",
    "off",
    "",
    "~",
    "2024-01-02",
    "0o17",
    "010",
    "1e3",
    "''",
)
KEYS = ("key", "key", "key", "a.b/c", '"9000"', "9000", "true", "yes", "1.5")
MARKERS = (
    'config.kubernetes.io/local-config: "true"',
    'config.kubernetes.io/local-config: "false"',
    "kustomize.toolkit.fluxcd.io/substitute: disabled",
    "kustomize.toolkit.fluxcd.io/substitute: Disabled",
)
OWN_SETTINGS = (
    "namespace: own",
    "namePrefix: own-",
    "nameSuffix: 2",
    "name: unknown-field",
    "commonLabels: {team: a, tier: 1}",
    "commonAnnotations: {on: true}",
    "labels: [{pairs: {v: 1.10}, includeTemplates: true, unknown: x}]",
    "images: [{name: web, newTag: 2, unknown: x}]",
    "Replicas: [{name: app, count: 2}]",
    "configMapGenerator: [{name: made, literals: ['a=${A}'], unknown: x}]",
    "generatorOptions: {disableNameSuffixHash: true}",
    "patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/paused, value: true}]'}]",
    "components: [../extra]",
    "buildMetadata: [originAnnotations]",
    "crds:",
)
SCALE = '[{"op": "add", "path": "/spec/replicas", "value": 5}]'
MORE_ITEMS = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: _}, spec: {list: [{name: new}]}}"
MORE_CONTAINERS = "{kind: Any, metadata: {name: _}, spec: {template: {spec: {containers: [{name: c}]}}}}"
DELAY = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {minReadySeconds: 3}}"
SETTINGS = {
    "targetNamespace": ("shop",),
    "namePrefix": ("a-",),
    "nameSuffix": ("-z",),
    "components": (["../extra"], ["../extra"], ["../extra", "../none"]),
    "ignoreMissingComponents": (True,),
    # Where only part of the source's own entry is given, the program replaces it and the controller merges.
    "images": (
        [{"name": "web", "newName": "example.com/web", "newTag": "3"}],
        [{"name": "side", "newTag": "4"}],
    ),
    "patches": (
        [{"target": {"kind": "Deployment", "name": "a.*"}, "patch": SCALE}],
        [{"patch": DELAY}],
        [{"patch": MORE_ITEMS, "target": {"kind": "Widget"}}],
        [{"patch": MORE_CONTAINERS, "target": {"kind": "Deployment"}}],
    ),
    "commonMetadata": ({"labels": {"team": "b"}}, {"annotations": {"note": "c"}}),
}
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, annotations: {}}
spec:
  selector: &labels {matchLabels: {app: a}}
  template:
    spec:
      containers: [{name: a, image: "web:1", envFrom: [configMapRef: {name: made}]}, {name: b, image: side}]
"""
EXTRA = {
    "extra/kustomization.yaml": "kind: Component\nresources: [a.yaml]",
    "extra/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}",
}


def sometimes(odds):
    return st.sampled_from([False] * (odds - 1) + [True])


@st.composite
def texts(draw):
    choices = FAULTY_EXPRESSIONS if draw(sometimes(25)) else EXPRESSIONS
    expressions = [draw(st.sampled_from(choices)) for _ in range(2)]
    return json.dumps(draw(st.sampled_from(SURROUNDINGS)).format(*expressions))


@st.composite
def widgets(draw, name):
    lines = ["apiVersion: example.com/v1", "kind: Widget", "metadata:", f"  name: {name}"]
    if draw(sometimes(3)):
        entry = draw(st.sampled_from(MARKERS) | st.sampled_from(SCALARS).map("note: {}".format))
        lines += ["  annotations:", f"    {entry}"]
    key = draw(st.sampled_from(KEYS)) if draw(sometimes(6)) else "key"
    lines += ["spec:", f"  {key}: {draw(st.sampled_from(SCALARS))}"]
    place = draw(st.sampled_from(("  text: {}", "  text: {}", "  list:\n  - {}\n  - last", "  {}: value")))
    text = draw(texts())
    # Flux writes a key of several lines in YAML's long form, which is not modelled.
    lines.append(("  text: {}" if "\\n" in text else place).format(text))
    return "\n".join(lines) + "\n"


@st.composite
def sources(draw):
    """The files of a source, and the spec of a Kustomization for its folder `app`."""
    files = {**EXTRA, "app/one.yaml": draw(widgets("one")), "app/notes.txt": "not: [yaml"}
    resources = ["one.yaml"]
    if draw(st.booleans()):
        files["app/deep/web.yml"] = f"---\n# first\n{DEPLOYMENT}---\n"
        resources.append("deep/web.yml")
    if draw(sometimes(4)):
        files["app/base/two.yaml"] = draw(widgets("one" if draw(sometimes(8)) else "two"))
        files["app/base/kustomization.yml"] = "resources: [two.yaml]\n" + draw(
            st.sampled_from(("", "namePrefix: b-"))
        )
        resources.append("base")
    if draw(st.booleans()):
        own = draw(st.lists(st.sampled_from(OWN_SETTINGS), max_size=4, unique=True))
        listed = (
            draw(st.sampled_from(("resources:", "resources: []")))
            if draw(sometimes(10))
            else f"resources: {resources}"
        )
        files["app/kustomization.yaml"] = "\n".join((listed, *own))
    names = (
        draw(st.lists(st.sampled_from(list(SETTINGS)), max_size=3, unique=True))
        if draw(st.booleans())
        else ()
    )
    spec = {name: draw(st.sampled_from(SETTINGS[name])) for name in names}
    if not draw(sometimes(6)):
        variables = {name: draw(st.sampled_from(VALUES)) for name in "AB"}
        spec["postBuild"] = {"substitute": variables | ({"not-a-name": "x"} if draw(sometimes(30)) else {})}
    return files, spec
