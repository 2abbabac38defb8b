"""Expected results follow the ApplicationSet controller's source, as Argo CD itself cannot be run here."""

import base64
import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.following.argo import generators, templates
from kube_rehearse.following.argo.application_sets import generate, reconciled
from kube_rehearse.following.argo.clusters import SECRET_TYPE, Clusters, clusters_among, destination_of
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.values import Unknown, dig
from tests.support.argo import Checkouts
from tests.support.fleets import URL
from tests.support.programs import helm_program

FINALIZER = "resources-finalizer.argocd.argoproj.io"
OWN_SERVER = "https://kubernetes.default.svc"


def application_set(*listed, name="{{name}}", template=None, **spec):
    template = template or {"metadata": {"name": name}, "spec": {"project": "default"}}
    body = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "fleet", "namespace": "argocd"},
        "spec": {"generators": list(listed), "template": template, **spec},
    }
    return read_text(json.dumps(body, indent=1), "set.json", "argocd").manifests[0]


def of_list(*elements, **more):
    return {"list": {"elements": list(elements), **more}}


def of_names(*names):
    return of_list(*({"name": name} for name in names))


def of_git(**settings):
    return {"git": {"repoURL": URL, "revision": "HEAD", **settings}}


def cluster_secret(name, server=None, **labels):
    metadata = {"name": name, "labels": {SECRET_TYPE: "cluster", **labels}}
    data = {"name": name, "server": server or f"https://{name}.example.com"}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


@pytest.fixture
def made(tmp_path):
    def make(*listed, files=None, clusters=Clusters(), **spec):  # noqa: B008
        return generate(application_set(*listed, **spec), Checkouts(tmp_path, files), clusters)

    return make


def names(generated):
    assert not generated.omissions
    return [one.body["metadata"]["name"] for one in generated.applications]


def cause(generated):
    (omission,) = generated.omissions
    return omission.cause


def test_an_application_gets_the_sets_namespace_a_finalizer_and_an_owner(made):
    template = {"metadata": {"name": "{{ name }}", "namespace": "other", "labels": {"{{name}}": "{{none}}"}}}
    (application,) = made(of_names("a"), template=template).applications
    metadata = application.body["metadata"]
    assert (metadata["namespace"], metadata["finalizers"]) == ("argocd", [FINALIZER])
    assert (metadata["labels"], metadata["ownerReferences"][0]["name"]) == ({"a": "{{none}}"}, "fleet")
    assert "{{ name }}" in application.origin.locate(("metadata", "name")).excerpt


def test_preserving_resources_only_withholds_the_default_finalizer(made):
    policy = {"preserveResourcesOnDeletion": True}
    assert "finalizers" not in made(of_names("a"), syncPolicy=policy).applications[0].body["metadata"]
    template = {"metadata": {"name": "a", "finalizers": [FINALIZER]}}
    (application,) = made(of_names("a"), syncPolicy=policy, template=template).applications
    assert application.body["metadata"]["finalizers"] == [FINALIZER]


def test_lists_take_values_and_yaml_and_a_selector(made):
    listed = of_list(
        {"name": "a", "values": {"n": "1"}}, elementsYaml="- {name: b, values.n: '2'}\n- name: c"
    )
    selector = {"matchExpressions": [{"key": "values.n", "operator": "Exists"}]}
    assert names(made({**listed, "selector": selector}, name="{{name}}-{{values.n}}")) == ["a-1", "b-2"]


FOLDERS = dict.fromkeys(
    ["apps/a/x", "apps/My_App/x", "apps/old/x", "apps/.git-like/x", "apps/a/deep/x", "apps/file"], ""
)


@pytest.mark.parametrize(
    ("is_go", "name"),
    [
        (False, "{{path[0]}}.{{path.basenameNormalized}}.{{values.own}}"),
        (True, "{{ index .path.segments 0 }}.{{ .path.basenameNormalized }}.{{ .values.own }}"),
    ],
)
def test_git_directories(made, tmp_path, is_go, name):
    (tmp_path / "apps/empty").mkdir(parents=True)
    entries = [{"path": "apps/old", "exclude": True}, {"path": "apps/*"}, {"path": "../*"}]
    generator = of_git(directories=entries, values={"own": "{{.path.path}}" if is_go else "{{path}}"})
    found = made(generator, files=FOLDERS, name=name, goTemplate=is_go)
    assert names(found) == ["apps.my-app.apps/My_App", "apps.a.apps/a"]


@pytest.mark.parametrize(
    ("is_go", "name"),
    [
        (False, "{{c.id}} {{c.on}} {{p.path.basename}} {{p.path.filename}}"),
        (True, '{{.c.id}} {{index .c "on"}} {{.p.path.basename}} {{.p.path.filename}}'),
    ],
)
def test_git_files_are_matched_as_git_matches_them(made, is_go, name):
    files = {
        "envs/eu/prod/config.json": '{"c": {"id": 1000000, "on": true}}',
        "envs/us/config.json": "- c: {id: 1.5, 'on': false}\n- c: {id: 7, 'on': x}",
        "envs/old/config.json": "[broken",
    }
    entries = [{"path": "envs/*/config.json"}, {"path": "envs/old", "exclude": True}]
    found = made(of_git(files=entries, pathParamPrefix="p"), files=files, name=name, goTemplate=is_go)
    assert names(found) == ["1e+06 true prod config.json", "1.5 false us config.json", "7 x us config.json"]


def test_a_link_out_of_the_repository_is_not_read(tmp_path):
    (tmp_path / "outside.yaml").write_text("name: leaked")
    repository = Checkouts(tmp_path / "repository", {"envs/a.yaml": "name: a"})
    (repository.root / "envs/b.yaml").symlink_to(tmp_path / "outside.yaml")
    listed = application_set(of_git(files=[{"path": "envs/*.yaml"}, {"path": "../*.yaml"}]))
    assert names(generate(listed, repository, Clusters())) == ["a"]


def test_the_second_half_of_a_matrix_sees_the_first(made):
    files = {"teams/red/apps/web/x": "", "teams/red/team.yaml": "more: [{extra: one}]"}
    folders = of_git(
        directories=[{"path": "teams/{{name}}/apps/*"}], values={"both": "{{name}}-{{path.basename}}"}
    )
    matrix = {"matrix": {"generators": [of_names("red", "blue"), folders]}}
    assert names(made(matrix, files=files, name="{{values.both}}")) == ["red-web"]
    halves = [of_git(files=[{"path": "teams/*/team.yaml"}]), of_list(elementsYaml="{{ .more | toJson }}")]
    found = made({"matrix": {"generators": halves}}, name="{{.path.basename}}-{{.extra}}", goTemplate=True)
    assert names(found) == ["red-one"]


def test_a_clash_in_a_matrix_is_an_error_unless_templates_are_go_templates(made):
    matrix = {"matrix": {"generators": [of_names("first"), of_names("second")]}}
    assert "both halves" in cause(made(matrix))
    assert names(made(matrix, name="{{.name}}", goTemplate=True)) == ["first"]


def test_a_merge_overrides_the_base_and_adds_nothing(made):
    base = {"matrix": {"generators": [of_names("a", "b"), of_list({"size": "small"})]}}
    overrides = of_list({"name": "b", "size": "large"}, {"name": "c", "size": "large"})
    merge = {"merge": {"mergeKeys": ["name"], "generators": [base, overrides]}}
    assert names(made(merge, name="{{name}}-{{size}}")) == ["a-small", "b-large"]
    merge["merge"]["mergeKeys"] = ["size"]
    assert "equal mergeKeys" in cause(made(merge))


def test_a_generators_template_wins_where_it_is_not_empty(made):
    general = {
        "metadata": {"name": "{{name}}"},
        "spec": {"project": "all", "source": {"repoURL": URL, "path": "a"}},
    }
    own = {"metadata": {}, "spec": {"project": "", "source": {"repoURL": "", "path": "b"}}}
    (application,) = made(of_list({"name": "a"}, template=own), template=general).applications
    assert application.body["spec"] == {"project": "all", "source": {"repoURL": URL, "path": "b"}}


def test_a_template_patch_merges_but_keeps_the_project(made):
    patch = """\
        metadata: {finalizers: [mine]}
        spec:
          project: other
          {{- if .auto }}
          syncPolicy: {automated: {prune: {{ .prune }}}}
          {{- end }}
    """
    listed = of_list({"name": "a", "auto": True, "prune": True}, {"name": "b", "auto": False})
    found = made(listed, name="{{.name}}", goTemplate=True, templatePatch=textwrap.dedent(patch))
    first, second = (one.body for one in found.applications)
    assert first["spec"] == {"project": "default", "syncPolicy": {"automated": {"prune": True}}}
    assert (second["spec"], second["metadata"]["finalizers"]) == ({"project": "default"}, ["mine", FINALIZER])


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("{{ normalize .name }}", "fix-the-long--name.v2"),
        ('{{ .name | normalize | printf "%s normalize" }}', "fix-the-long--name.v2 normalize"),
        ("{{ .name | slugify }}", "fix-the-long-name-v2"),
        ("{{ .name | slugify 10 }}", "fix-the"),
        ("{{ slugify 12 .name }}", "fix-the-long"),
        ("{{ slugify 10 false .name | upper }}", "FIX-THE-LO"),
    ],
)
def test_argo_cds_own_template_functions(made, template, name):
    assert names(made(of_names("Fix/the_long+_name.v2"), name=template, goTemplate=True)) == [name]


def test_a_missing_key_is_an_error_only_when_asked(made):
    lax = {"name": "a-{{ .other }}", "goTemplate": True}
    assert names(made(of_names("a"), **lax)) == ["a-<no value>"]
    assert "does not give" in cause(made(of_names("a"), **lax, goTemplateOptions=["missingkey=error"]))


@pytest.mark.parametrize("major", [3, 4])
def test_a_field_of_a_missing_key_has_no_value_unless_missing_keys_are_errors(made, monkeypatch, major):
    monkeypatch.setenv("HELM_BIN", str(helm_program(major)))
    name = '{{ $all := . }}{{ .a.b.c | default ".x.y" }}{{ if $.a.b }}!{{ end }}{{ upper $all.deep.er }}.p.q'
    listed = of_list({"deep": {"er": "z"}})
    assert names(made(listed, name=name, goTemplate=True)) == [".x.yZ.p.q"]
    strict = cause(made(listed, name=name, goTemplate=True, goTemplateOptions=["missingkey=error"]))
    assert "Go templates: at <.a.b.c>: nil pointer" in strict


PIECES = st.sampled_from(["{{.a}}", "{{ .b.c }}", "{{ .n }}", "{{- .a }}", " ", "}", "\n", "x"])


@settings(max_examples=5)
@given(st.lists(st.lists(PIECES, max_size=4).map("".join), min_size=40, max_size=40))
def test_templates_that_need_no_helm_give_what_helm_gives(texts):
    data = {"a": "<&>", "b": {"c": "{{ .a }}"}, "n": 1}
    quick = {text: result for text in ["{{.a}}", *texts] if (result := templates._fields_only(text, data))}
    assert templates._by_helm([(text, data) for text in quick], False) == list(quick.values())


def test_cluster_generators_select_among_the_known_secrets(made):
    encoded = cluster_secret("Prod_EU", env="prod")
    encoded["data"] = {
        key: base64.b64encode(text.encode()).decode() for key, text in encoded.pop("stringData").items()
    }
    clusters = clusters_among([encoded, cluster_secret("dev", env="dev")])
    assert names(made({"clusters": {}}, clusters=clusters)) == ["Prod_EU", "dev", "in-cluster"]
    chosen = {
        "clusters": {"selector": {"matchLabels": {"env": "prod"}}, "values": {"e": "{{metadata.labels.env}}"}}
    }
    assert names(made(chosen, clusters=clusters, name="{{nameNormalized}}-{{values.e}}")) == ["prod-eu-prod"]
    flat = {"name": "{{ range .clusters }}{{ .name }} {{ end }}", "goTemplate": True}
    assert names(made({"clusters": {"flatList": True}}, clusters=clusters, **flat)) == [
        "Prod_EU dev in-cluster "
    ]
    strict = {"goTemplate": True, "goTemplateOptions": ["missingkey=error"]}
    name = '{{ .name }}{{ index .metadata.labels "absent" }}'
    assert names(
        made(
            {"clusters": {"selector": {"matchLabels": {"env": "dev"}}}},
            clusters=clusters,
            name=name,
            **strict,
        )
    ) == ["dev"]


def test_clusters_that_cannot_be_seen_are_said_to_be_missing(made):
    unseen = made({"clusters": {}})
    assert (len(unseen.applications), "none is in the repository" in cause(unseen)) == (1, True)
    assert names(made({"clusters": {}}, clusters=Clusters(is_complete=True))) == ["in-cluster"]
    encrypted = cluster_secret("a")
    encrypted["stringData"]["server"] = Unknown("encrypted")
    sealed = {
        "apiVersion": "bitnami.com/v1alpha1",
        "kind": "SealedSecret",
        "spec": {"template": {"metadata": encrypted["metadata"]}},
    }
    for body in (encrypted, sealed):
        assert "cannot be read" in cause(made({"clusters": {}}, clusters=clusters_among([body])))


def test_every_way_to_name_a_cluster_gives_one_destination(made):
    clusters = clusters_among([cluster_secret("prod"), cluster_secret("hub", OWN_SERVER)])
    template = {"metadata": {"name": "{{name}}"}, "spec": {"destination": {"server": "{{server}}"}}}
    generated = made({"clusters": {}}, clusters=clusters, template=template)
    assert [destination_of(one.body, clusters) for one in generated.applications] == ["prod", ""]
    written = [
        ({"name": "prod"}, "prod"),
        ({"server": "https://prod.example.com/"}, "prod"),
        ({"name": "hub"}, ""),
        ({"name": "in-cluster"}, ""),
        ({"server": OWN_SERVER}, ""),
        ({"name": "unregistered"}, "unregistered"),
        ({"server": "https://other.example.com"}, "https://other.example.com"),
    ]
    for destination, expected in written:
        assert destination_of({"spec": {"destination": destination}}, clusters) == expected


@pytest.mark.parametrize(
    ("generator", "words"),
    [
        ({"pullRequest": {"github": {}}}, "asks a git hosting service"),
        ({"matrix": {"generators": [of_names("b"), {"plugin": {}}]}}, "asks a plugin"),
        ({"git": {"repoURL": "https://example.com/other.git", "files": []}}, "not at hand"),
        ({"lists": {}}, "unknown kind `lists`"),
        ({}, "exactly one kind"),
        (of_list("b"), "not a mapping"),
        (of_list({"name": 5}), "not a string"),
        (of_list(elementsYaml="[b"), "elementsYaml:"),
        (of_names("a"), "two Applications named a"),
        (of_git(), "neither"),
        ({"matrix": {"generators": [of_names("b")]}}, "exactly two"),
    ],
)
def test_a_generator_that_cannot_be_followed_is_named_and_the_rest_go_on(made, generator, words):
    generated = made(of_names("a"), generator)
    assert (words in cause(generated), len(generated.applications)) == (True, 1)
    assert generated.omissions[0].location.line > 15


def test_a_runaway_generator_meets_the_limit(made):
    def square(key):
        return {
            "matrix": {"generators": [of_list(*({key + side: str(n)} for n in range(100))) for side in "xy"]}
        }

    nothing = {**square("b"), "selector": {"matchLabels": {"never": "set"}}}
    for second in (square("b"), nothing):
        generated = made({"matrix": {"generators": [square("a"), second]}})
        assert f"{generators.MOST_PARAMETER_SETS:,}" in cause(generated)


def versions(applications):
    return {one.body["metadata"]["name"]: dig(one.body, "spec", "project") for one in applications}


def at_version(made, version, *listed, **spec):
    template = {"metadata": {"name": "{{name}}"}, "spec": {"project": version}}
    return application_set(*listed, template=template, **spec).body, made(*listed, template=template, **spec)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, {"b": "new", "c": "new"}),
        ({"syncPolicy": {"applicationsSync": "create-only"}}, {"a": "old", "b": "old", "c": "new"}),
        ({"syncPolicy": {"applicationsSync": "create-update"}}, {"a": "old", "b": "new", "c": "new"}),
        ({"syncPolicy": {"applicationsSync": "create-delete"}}, {"b": "old", "c": "new"}),
        ({"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/project"]}]}, {"b": "old", "c": "new"}),
    ],
)
def test_the_policy_decides_what_is_updated_and_deleted(made, spec, expected):
    _, before = at_version(made, "old", of_names("a", "b"))
    body, after = at_version(made, "new", of_names("b", "c"), **spec)
    assert versions(reconciled(body, before.applications, after)) == expected


def test_no_application_counts_as_deleted_while_a_generator_is_unknown(made):
    _, before = at_version(made, "old", of_names("a"))
    body, after = at_version(made, "new", {"plugin": {}})
    assert versions(reconciled(body, before.applications, after)) == {"a": "old"}


def test_a_deleted_set_takes_its_applications_unless_a_policy_and_a_finalizer_keep_them(made):
    body, before = at_version(made, "old", of_names("a"), syncPolicy={"applicationsSync": "create-update"})
    assert reconciled(body, before.applications, None) == []
    guarded = {**body, "metadata": {**body["metadata"], "finalizers": [FINALIZER]}}
    assert versions(reconciled(guarded, before.applications, None)) == {"a": "old"}
