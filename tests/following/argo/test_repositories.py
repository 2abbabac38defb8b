"""Whole Argo CD repositories at two revisions, rehearsed with no configuration."""

import pytest

from tests.support.applications import documents
from tests.support.charts import described
from tests.support.fleets import CHARTS, URL, below, chart
from tests.support.manifests import config_map, deployment

FINALIZER = "resources-finalizer.argocd.argoproj.io"
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
CHART = chart("1.0.0")
LOCAL_CHART = below("charts/web", CHART)
OTHER_SELECTOR = deployment(selector={"app": "other"})
NEW_IMAGE = deployment(image="example.com/web:2")


def spec_of(source, namespace="shop", **destination):
    sources = {"sources": source} if isinstance(source, list) else {"source": source}
    return {
        "project": "default",
        "destination": {"namespace": namespace, **(destination or {"name": "in-cluster"})},
        "syncPolicy": {"automated": {"prune": True}, "syncOptions": ["CreateNamespace=true"]},
        **sources,
    }


def own(path, **settings):
    return {"repoURL": URL, "targetRevision": "HEAD", "path": path, **settings}


def argo(kind, name, spec, **metadata):
    metadata = {"name": name, "namespace": "argocd", **metadata}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def application(name, source, namespace="shop", **destination):
    return argo("Application", name, spec_of(source, namespace, **destination), finalizers=[FINALIZER])


def application_set(generator, name, template, **spec):
    template = {"metadata": {"name": name}, "spec": template}
    return argo("ApplicationSet", "fleet", {"generators": [generator], "template": template, **spec})


def of_list(*names):
    return {"list": {"elements": [{"name": name} for name in names]}}


def of_git(**settings):
    return {"git": {"repoURL": URL, "revision": "HEAD", **settings}}


def cluster_secret(name, **labels):
    labels["argocd.argoproj.io/secret-type"] = "cluster"
    metadata = {"name": f"cluster-{name}", "namespace": "argocd", "labels": labels}
    data = {"name": name, "server": f"https://{name}.example.com"}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


ROOT = {"bootstrap/root.yaml": application("root", own("argo"), "argocd")}


class Outcome:
    """Objects are told apart by namespace, as an ApplicationSet puts the same names in many."""

    def __init__(self, report):
        self.report = report
        serious = [one for one in report["findings"] if one["severity"] != "note"]
        self.findings = sorted((one["rule"], name_of(one.get("object"))) for one in serious)
        self.restarts = sorted(name_of(step["object"]) for step in report["plan"] if step["restarts"])

    def done(self, action, kind):
        steps = (
            step for step in self.report["plan"] if (step["action"], step["object"]["kind"]) == (action, kind)
        )
        return sorted(name_of(step["object"]) for step in steps)

    def finding(self, rule):
        return next(one for one in self.report["findings"] if one["rule"] == rule)


def name_of(item):
    return f"{item['namespace']}/{item['name']}" if item else ""


@pytest.fixture
def merging(fleet):
    def merge(before, after, charts=()):
        fleet.publish(*charts)
        return Outcome(fleet.check(ROOT | before, after).report)

    return merge


def test_a_file_that_a_generator_reads_reaches_only_its_own_application(merging):
    source = own("charts/web", helm={"valuesObject": {"tier": "{{ .tier }}"}})
    template = spec_of(source, "{{ .path.basename }}")
    generator = of_git(files=[{"path": "envs/*/config.yaml"}])
    before = {
        **LOCAL_CHART,
        "argo/set.yaml": application_set(generator, "web-{{ .path.basename }}", template, goTemplate=True),
        "envs/dev/config.yaml": "tier: a",
        "envs/prod/config.yaml": "tier: a",
    }
    outcome = merging(before, {"envs/prod/config.yaml": "tier: b"})
    assert outcome.findings == [("immutable-selector", "prod/web-prod")]
    assert "dev/web-dev" not in outcome.done("unchanged", "Deployment")


def test_a_folder_that_goes_takes_its_application_and_its_data(merging):
    template = spec_of(own("{{path}}"), "{{path.basename}}")
    before = {
        "argo/set.yaml": application_set(
            of_git(directories=[{"path": "apps/*"}]), "{{path.basename}}", template
        ),
        "apps/db/data.yaml": CLAIM,
        "apps/web/web.yaml": deployment(),
    }
    outcome = merging(before, {"apps/db/data.yaml": None, "apps/new/web.yaml": deployment()})
    assert outcome.findings == [("destructive-prune", "db/data")]
    assert outcome.done("create", "Deployment") == ["new/web"]


@pytest.mark.parametrize(
    ("policy", "findings"),
    [({}, [("destructive-prune", "b/data")]), ({"applicationsSync": "create-update"}, [])],
)
def test_a_dropped_element_is_deleted_unless_the_policy_forbids_it(merging, policy, findings):
    def listing(*names):
        template = spec_of(own("store"), "{{name}}")
        return {"argo/set.yaml": application_set(of_list(*names), "{{name}}", template, syncPolicy=policy)}

    outcome = merging({**listing("a", "b"), "store/data.yaml": CLAIM}, listing("a", "c"))
    assert (outcome.findings, outcome.done("create", "PersistentVolumeClaim")) == (findings, ["c/data"])


def test_a_removed_application_set_takes_all_that_it_made(merging):
    before = {
        "argo/set.yaml": application_set(of_list("a", "b"), "{{name}}", spec_of(own("store"), "{{name}}")),
        "argo/other.yaml": config_map(),
        "store/data.yaml": CLAIM,
    }
    outcome = merging(before, {"argo/set.yaml": None})
    assert outcome.findings == [("destructive-prune", "a/data"), ("destructive-prune", "b/data")]


def matrix_of_clusters(**selector):
    halves = [{"clusters": {"selector": {"matchLabels": selector}}}, of_git(directories=[{"path": "apps/*"}])]
    template = spec_of(own("{{path}}"), server="{{server}}")
    return application_set({"matrix": {"generators": halves}}, "{{name}}-{{path.basename}}", template)


def test_each_destination_is_a_cluster_of_its_own(merging):
    secrets = documents(
        cluster_secret("eu", env="prod"), cluster_secret("us", env="prod"), cluster_secret("dev")
    )
    before = {
        "argo/clusters.yaml": secrets,
        "argo/set.yaml": matrix_of_clusters(env="prod"),
        "apps/web/web.yaml": deployment(),
    }
    outcome = merging(before, {"apps/web/web.yaml": OTHER_SELECTOR})
    assert outcome.findings == [("immutable-selector", "shop/web")] * 2
    assert len({one["target"] for one in outcome.report["findings"]}) == 2


def test_a_label_on_a_cluster_secret_moves_applications(merging):
    def labelled(chosen):
        secrets = (cluster_secret(name, env="prod" if name == chosen else "dev") for name in ("eu", "us"))
        return {"argo/clusters.yaml": documents(*secrets)}

    before = {**labelled("eu"), "argo/set.yaml": matrix_of_clusters(env="prod"), "apps/db/data.yaml": CLAIM}
    outcome = merging(before, labelled("us"))
    assert outcome.findings == [("destructive-prune", "shop/data")]
    assert outcome.done("create", "PersistentVolumeClaim") == ["shop/data"]


def test_a_cluster_named_by_its_url_instead_of_its_name_is_the_same_cluster(merging):
    before = {
        "argo/clusters.yaml": cluster_secret("eu"),
        "argo/web.yaml": argo("Application", "web", spec_of(own("web"), name="eu")),
        "web/web.yaml": deployment(),
    }
    moved = argo("Application", "web", spec_of(own("web"), server="https://eu.example.com"))
    outcome = merging(before, {"argo/web.yaml": moved, "web/web.yaml": NEW_IMAGE})
    assert (outcome.findings, outcome.restarts) == ([], ["shop/web"])


@pytest.mark.parametrize(
    "unknown",
    [
        matrix_of_clusters(env="prod"),
        application_set({"pullRequest": {"github": {}}}, "web-{{number}}", spec_of(own("apps/web"))),
    ],
    ids=["clusters", "forge"],
)
@pytest.mark.parametrize(("changed", "rules"), [("apps/web", ["not-rehearsed"]), ("other", [])])
def test_an_unknown_generator_speaks_only_when_the_change_touches_it(merging, unknown, changed, rules):
    before = {
        "argo/set.yaml": unknown,
        "argo/other.yaml": application("other", own("other"), "other"),
        "apps/web/web.yaml": deployment(),
        "other/web.yaml": deployment(),
    }
    outcome = merging(before, {f"{changed}/web.yaml": NEW_IMAGE})
    assert [rule for rule, _ in outcome.findings] == rules


def test_a_merge_generator_and_a_template_patch_give_one_application_a_new_tag(merging):
    def fleet(*overrides):
        parts = [of_list("a", "b"), {"list": {"elements": list(overrides)}}]
        patch = "{{ with .tag }}spec: {source: {helm: {valuesObject: {tag: {{ quote . }} }}}}{{ end }}"
        generator = {"merge": {"mergeKeys": ["name"], "generators": parts}}
        made = application_set(
            generator, "{{.name}}", spec_of(own("charts/web")), goTemplate=True, templatePatch=patch
        )
        return {"argo/set.yaml": made}

    outcome = merging({**LOCAL_CHART, **fleet()}, fleet({"name": "b", "tag": "v2"}))
    assert (outcome.findings, outcome.restarts) == ([], ["shop/b"])


def test_image_updaters_override_file_restarts_its_application(merging):
    both = documents(*(application(name, own("charts/web"), name) for name in "ab"))
    override = {"charts/web/.argocd-source-a.yaml": "helm: {parameters: [{name: tag, value: v2}]}"}
    assert merging({**LOCAL_CHART, "argo/apps.yaml": both}, override).restarts == ["a/a"]


def test_applications_that_a_chart_makes_are_followed(merging):
    child = documents(
        application("web", own("charts/web", helm={"valuesObject": {"tier": "{{ .Values.tier }}"}}))
    )
    before = {
        **LOCAL_CHART,
        "argo/Chart.yaml": described("apps"),
        "argo/values.yaml": "tier: a",
        "argo/templates/web.yaml": child,
    }
    assert merging(before, {"argo/values.yaml": "tier: b"}).findings == [("immutable-selector", "shop/web")]


BUMPED = chart("2.0.0", "tier: edge\ntag: v1\n")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("web/Chart.yaml", described("umbrella", "0.0.0", ("web", "VERSION", CHARTS))),
        (
            "web/kustomization.yaml",
            f"helmCharts: [{{name: web, releaseName: web, repo: '{CHARTS}', version: VERSION}}]",
        ),
        (
            "argo/web.yaml",
            documents(application("web", {"repoURL": CHARTS, "chart": "web", "targetRevision": "VERSION"})),
        ),
    ],
    ids=["dependency", "helmCharts", "source"],
)
def test_a_chart_bump_is_caught_wherever_the_version_is_written(merging, file, text):
    before = {"argo/web.yaml": application("web", own("web")), file: text.replace("VERSION", "1.0.0")}
    outcome = merging(before, {file: text.replace("VERSION", "2.0.0")}, [CHART, BUMPED])
    assert outcome.findings == [("immutable-selector", "shop/web")]
    assert file in [place["file"] for place in outcome.finding("immutable-selector")["locations"]]


def test_a_deleted_values_file_fails_the_render(merging):
    source = own("charts/web", helm={"valueFiles": ["/envs/prod.yaml"]})
    before = {**LOCAL_CHART, "argo/web.yaml": application("web", source), "envs/prod.yaml": "tag: v1"}
    outcome = merging(before, {"envs/prod.yaml": None})
    assert [rule for rule, _ in outcome.findings] == ["chart-render"]
    assert outcome.finding("chart-render")["locations"][0]["file"] == "argo/web.yaml"


def test_a_plugins_application_is_said_not_to_be_rehearsed(merging):
    before = {
        "argo/web.yaml": application("web", own("web", plugin={"name": "x"})),
        "web/web.yaml": deployment(),
    }
    outcome = merging(before, {"web/web.yaml": OTHER_SELECTOR})
    assert [rule for rule, _ in outcome.findings] == ["not-rehearsed"]
    assert "plugin" in outcome.finding("not-rehearsed")["message"]


def in_chart_values(definition):
    return {"configs": {"cmp": {"plugins": {"x": definition}}}}


def in_config_map(definition):
    plugin = argo("ConfigManagementPlugin", "x", definition)
    return config_map("plugins", {"plugin.yaml": documents(plugin)})


def shell(command, **more):
    return {"generate": {"command": ["sh", "-c"], "args": [command]}, **more}


@pytest.mark.parametrize(
    ("definition", "rule"),
    [
        (in_chart_values(shell("kustomize build --enable-helm")), "immutable-selector"),
        (in_config_map(shell("kustomize build . | argocd-vault-plugin generate -")), "immutable-selector"),
        (in_config_map(shell("kustomize build . | envsubst")), "not-rehearsed"),
        (in_chart_values(shell("kustomize build", init={"command": ["make"]})), "not-rehearsed"),
    ],
)
def test_a_plugin_that_only_runs_kustomize_is_built_as_kustomize(merging, definition, rule):
    before = {
        "install/plugin.yaml": definition,
        "argo/web.yaml": application("web", own("web", plugin={"name": "x"})),
        "web/kustomization.yaml": "resources: [../base]",
        "base/kustomization.yaml": "resources: [web.yaml]",
        "base/web.yaml": deployment(),
    }
    outcome = merging(before, {"base/web.yaml": OTHER_SELECTOR})
    assert [found for found, _ in outcome.findings] == [rule]


def test_build_options_in_the_repository_let_a_kustomization_read_files_above_it(merging):
    options = {"kustomize.buildOptions": "--enable-helm --load-restrictor LoadRestrictionsNone"}
    before = {
        "install/settings.yaml": config_map("argocd-cm", options),
        "argo/web.yaml": application("web", own("web")),
        "web/kustomization.yaml": "resources: [../base/web.yaml]",
        "base/web.yaml": deployment(),
    }
    outcome = merging(before, {"base/web.yaml": NEW_IMAGE})
    assert (outcome.report["findings"], outcome.restarts) == ([], ["shop/web"])


def test_a_file_that_a_directory_source_excludes_changes_nothing(merging):
    source = own("web", directory={"recurse": True, "exclude": "{draft/*,old/*}"})
    before = {
        "argo/web.yaml": application("web", source),
        "web/live/web.yaml": deployment(),
        "web/draft/web.yaml": deployment("draft"),
    }
    after = {"web/live/web.yaml": NEW_IMAGE, "web/draft/web.yaml": deployment("draft", selector={"a": "b"})}
    outcome = merging(before, after)
    assert (outcome.findings, outcome.restarts) == ([], ["shop/web"])
