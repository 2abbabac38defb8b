from pathlib import Path

import pytest

from kube_rehearse.manifests.load import load
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import InputOptions
from tests.support.programs import kubernetes_program
from tests.support.trees import config_map, names, write_tree

pytestmark = pytest.mark.real

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: proxy
        image: proxy
      - name: app
        image: app
        args: [a]
"""
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: app
        workingDir: /srv
"""
OVERLAY = """\
resources: [../base]
components: [../extra]
namespace: shop
namePrefix: prod-
images:
- {name: proxy, newTag: "2"}
configMapGenerator:
- {name: settings, literals: [a=b]}
patches:
- path: patch.yaml
- target: {kind: Deployment, name: w.*}
  patch: |-
    - op: replace
      path: /spec/replicas
      value: 3
"""
COMPONENT = """\
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {paused: true}}'
"""
SECRET = config_map("s").replace("ConfigMap", "Secret") + "stringData:\n  a: hunter2\n"
# Nothing listens here, and the tests show that nothing asks.
URL = "http://127.0.0.1:9/a.yaml"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))


def build(files, folder="app", dialect="kubectl", **options):
    write_tree(files)
    return load(InputOptions(kustomize=folder, **options), dialect)


def test_each_field_is_located_where_it_was_set():
    files = {
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "base/web.yaml": WEB,
        "extra/kustomization.yaml": COMPONENT,
        "app/kustomization.yaml": OVERLAY,
        "app/patch.yaml": PATCH,
    }
    settings, web = build(files).manifests
    containers = ("spec", "template", "spec", "containers")
    assert web.body["spec"]["template"]["spec"]["containers"][0]["name"] == "app"
    expected = {
        ("metadata", "name"): "base/web.yaml:4:3",
        ("metadata", "namespace"): "app/kustomization.yaml:3:1",
        ("spec", "replicas"): "app/kustomization.yaml:15:7",
        ("spec", "paused"): "extra/kustomization.yaml:4:3",
        (*containers, 0, "args"): "base/web.yaml:14:9",
        (*containers, 0, "workingDir"): "app/patch.yaml:9:9",
        (*containers, 0, "absent"): "base/web.yaml:12:9",
        (*containers, 0, "image"): "base/web.yaml:13:9",
        (*containers, 1, "image"): "app/kustomization.yaml:6:4",
    }
    found = {path: web.origin.locate(path) for path in expected}
    assert {path: f"{at.file}:{at.line}:{at.column}" for path, at in found.items()} == expected
    assert settings.origin.locate(("data", "a")).line == 8
    assert {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()} == files


@pytest.mark.parametrize(
    ("kustomization", "rule", "place", "says"),
    [
        ("resources: [a.yaml, copy.yaml]", "kustomize-build", "app/copy.yaml:4", "also at app/a.yaml:4"),
        ("resources:\n- a.yaml\n- no.yaml", "kustomize-build", "app/kustomization.yaml:3", "names no file"),
        (
            "resources: [a.yaml, copy.yaml]\npatches: [{path: operations.yaml, target: {name: a}}]",
            "kustomize-build",
            "app/copy.yaml:4",
            "twice",
        ),
        ("resources: [.]", "kustomize-build", "app/kustomization.yaml:1", "includes itself"),
        ("resources: [s.yaml]\npatches: [{path: a.yaml}]", "kustomize-build", "app/a.yaml:4", "matches no"),
        ("resources: [a.yaml]\nresorces: []", "kustomize-build", "app/kustomization.yaml:1", "resorces"),
        ("resources: [../outside.yaml]", "kustomize-build", "outside.yaml:1", "is not in or below"),
        ("resources: [broken.yaml]", "parse-error", "app/broken.yaml:2", "cannot be parsed"),
        ("resources: [", "parse-error", "app/kustomization.yaml:2", "cannot be parsed"),
        ("resources: [laughs.yaml]", "input-limit", "app/laughs.yaml:5", "aliases"),
        (
            "secretGenerator: [{name: a, literals: [hunter2]}]",
            "kustomize-build",
            "app/kustomization.yaml:1",
            "withheld",
        ),
    ],
)
def test_a_failed_build_is_a_located_problem(kustomization, rule, place, says):
    files = {
        "app/kustomization.yaml": kustomization,
        "app/s.yaml": SECRET,
        "app/operations.yaml": "- {op: remove, path: /data}",
        "app/broken.yaml": "a: 1\n b: 2\n",
        "app/laughs.yaml": "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9 if n else 'x'}]\n" for n in range(7)),
        **dict.fromkeys(("app/a.yaml", "app/copy.yaml", "outside.yaml"), config_map("a")),
    }
    (problem,) = build(files).problems
    assert (problem.rule, f"{problem.location.file}:{problem.location.line}") == (rule, place)
    assert says in problem.message
    assert "hunter2" not in repr(problem)


def test_ignore_comments_come_from_the_users_own_files():
    text = "# rehearse-ignore schema\n" + config_map("a")
    ((at, rest),) = build(
        {"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": text}
    ).ignore_comments
    assert (at.file, at.line, rest) == ("app/a.yaml", 2, " schema")


def test_a_patch_of_a_secret_is_not_shown():
    files = {
        "app/kustomization.yaml": "resources: [s.yaml]\npatches: [{path: p.yaml, target: {name: s}}]",
        "app/s.yaml": SECRET,
        "app/p.yaml": config_map("any") + "data:\n  b: hunter22\n",
    }
    location = build(files).manifests[0].origin.locate(("data", "b"))
    assert (location.file, location.line, location.excerpt) == ("app/p.yaml", 6, None)


@pytest.mark.parametrize(
    "kustomization",
    [
        f"resources: [{URL}]",
        f"Resources: ['{URL.upper()}']",
        "bases: [github.com/example/example]",
        "components: ['git@example.invalid:a/b']",
        f"patches: [{{path: '{URL}'}}]",
        f"configMapGenerator: [{{name: a, files: ['key={URL}']}}]",
        f"openapi: {{path: '{URL}'}}",
        f"transformers:\n- |\n  kind: PatchTransformer\n  path: {URL}\n",
        f"transformers: ['!!map {{kind: PatchTransformer, path: \"{URL}\"}}']",
        "transformers: [transformer.yaml]",
    ],
)
def test_anything_remote_at_any_depth_needs_the_opt_in(kustomization, monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", "never-run")
    files = {
        "app/kustomization.yaml": "resources: [../base]",
        "base/kustomization.yaml": kustomization,
        "base/transformer.yaml": f"kind: PatchTransformer\npath: {URL}\n",
    }
    with pytest.raises(CannotRunError, match=r"base/kustomization.yaml:\d: .* --allow-remote"):
        build(files)
    with pytest.raises(CannotRunError, match="cannot run never-run"):
        build(files, allow_remote=True)


def test_a_url_that_is_only_a_value_is_not_remote():
    found = build(
        {"-app/kustomization.yaml": f"configMapGenerator: [{{name: a, literals: ['a={URL}']}}]"}, "-app"
    )
    assert found.manifests[0].body["data"] == {"a": URL}


def test_plugins_and_helm_are_not_run():
    function = "  annotations:\n    config.kubernetes.io/function: 'exec: {path: ./run.sh}'\n"
    write_tree({"app/run.sh": "#!/bin/sh\ntouch ran\n", "app/plugin.yaml": config_map("a") + function})
    Path("app/run.sh").chmod(0o755)
    for kustomization in ("generators: [plugin.yaml]", "helmCharts: [{name: a}]"):
        with pytest.raises(CannotRunError, match="needs Helm or a plugin"):
            build({"app/kustomization.yaml": kustomization})
    assert not list(Path().rglob("ran"))


def test_a_plain_file_under_flux_means_what_kustomize_makes_of_it():
    text = config_map("a") + "v: [yes, 0644, 089, 2001-01-01, {a: 1, <<: {a: 2}}]\n---\n{}\n"
    built = build({"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": text})
    plain = load(InputOptions(("app/a.yaml",)), "flux")
    assert ([one.body for one in plain.manifests], plain.problems) == ([built.manifests[0].body], [])


def test_argo_cd_builds_the_named_folder():
    write_tree(
        {"app/kustomization.yaml": "namePrefix: x-\nresources: [a.yaml]", "app/a.yaml": config_map("a")}
    )
    assert names(load(InputOptions(("app",)), "argocd")) == ["x-a"]


def test_flux_builds_a_folder_and_lets_it_read_its_whole_repository_and_no_more(monkeypatch):
    write_tree({"repo/.git": "", "repo/a.yaml": config_map("a"), "b.yaml": config_map("b")})
    write_tree({"repo/apps/one/kustomization.yaml": "namePrefix: x-\nresources: [../../a.yaml]"})
    assert names(load(InputOptions(("repo/apps",)), "flux")) == ["x-a"]
    write_tree({"repo/apps/one/kustomization.yaml": "resources: [../../../b.yaml]"})
    assert "is not in or below" in load(InputOptions(("repo/apps",)), "flux").problems[0].message


def test_a_build_is_remembered_until_a_file_that_it_reads_changes(monkeypatch):
    files = {"app/kustomization.yaml": "configMapGenerator: [{name: a, files: [b]}]", "app/b": "1"}
    first = names(build(files))
    assert names(build(files | {"app/b": "2"})) != first
    monkeypatch.delattr("subprocess.run")
    assert names(build({f"copy/{name}": text for name, text in files.items()}, "copy/app")) == first
