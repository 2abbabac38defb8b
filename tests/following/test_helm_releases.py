"""Where a HelmRelease's chart and values come from."""

import json

import pytest

from tests.support.fleets import (
    below,
    bootstrap,
    cache_crd,
    chart,
    custom,
    helm_release,
    kustomization,
    source,
)
from tests.support.manifests import config_map

SELECTOR = ["immutable-selector Deployment/web"]
RELEASE = "apps/web/release.yaml"
FROM_GIT = {
    "chart": "./charts/web",
    "sourceRef": {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"},
}


def cluster(*objects):
    return {
        **bootstrap(),
        "clusters/prod/apps.yaml": kustomization("web", "./apps/web", decryption={"provider": "sops"}),
        RELEASE: list(objects),
    }


def secret(**data):
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "values", "namespace": "shop"},
        "stringData": data,
    }


def test_a_bump_is_named_and_placed_at_the_version(fleet):
    fleet.publish(chart("1.0.0"), chart("2.0.0", "tier: edge\ntag: v1\n"))
    outcome = fleet.check(cluster(helm_release("web")), {RELEASE: helm_release("web", "2.0.0")})
    place = outcome.finding("immutable-selector")["locations"][0]
    assert "2.0.0" in (fleet.path / place["file"]).read_text().splitlines()[place["line"] - 1]
    assert "web 2.0.0" in [one["cause"] for one in outcome.report["targets"]]


def test_a_range_means_one_version_at_both_revisions(fleet):
    fleet.publish(chart("1.0.0"), chart("1.4.0", "tier: edge\ntag: v1\n"), chart("2.0.0", "tier: back\n"))
    outcome = fleet.check(
        cluster(helm_release("web", "1.x")), {RELEASE: helm_release("web", "1.x", values={"tag": "v2"})}
    )
    assert (outcome.alerts, outcome.restarts) == ([], ["Deployment/web"])


@pytest.mark.parametrize(
    ("values", "rule"),
    [({}, "chart-render"), ({"valuesFrom": [{"kind": "Secret", "name": "unseen"}]}, "not-rehearsed")],
)
def test_a_chart_that_fails_is_an_error_only_if_all_its_values_are_known(fleet, values, rule):
    needs = '{{ required "give a domain" .Values.domain | trunc 0 }}'
    fleet.publish(chart("1.0.0"), chart("2.0.0", needs=needs))
    outcome = fleet.check(
        cluster(helm_release("web", **values)), {RELEASE: helm_release("web", "2.0.0", **values)}
    )
    assert outcome.alerts == [rule]
    assert outcome.finding(rule)["locations"][0]["file"] == RELEASE


@pytest.mark.parametrize(("inline", "alerts"), [({}, SELECTOR), ({"tier": "front"}, [])])
def test_inline_values_win_over_a_top_level_target_path(fleet, inline, alerts):
    fleet.publish(chart("1.0.0"))
    reference = {"kind": "ConfigMap", "name": "settings", "valuesKey": "tier", "targetPath": "tier"}
    before = cluster(helm_release("web", values=inline, valuesFrom=[reference]))
    before["apps/web/settings.yaml"] = config_map(data={"tier": "front"}, namespace="shop")
    after = {"apps/web/settings.yaml": config_map(data={"tier": "edge"}, namespace="shop")}
    assert fleet.check(before, after).alerts == alerts


def test_a_secrets_values_reach_the_chart_and_no_report(fleet):
    fleet.publish(chart("1.0.0"))
    release = helm_release("web", valuesFrom=[{"kind": "Secret", "name": "values"}])
    after = {RELEASE: [release, secret(**{"values.yaml": "tag: hunter2-hunter2"})]}
    outcome = fleet.check(cluster(release, secret(**{"values.yaml": "tag: old-old-old"})), after, "--diff")
    assert "Deployment/web" in outcome.planned("unknown")
    assert "hunter2" not in json.dumps(outcome.report) + fleet.rehearse("--base", "HEAD", "--diff").out


def test_removing_a_config_map_of_values_is_a_warning(fleet):
    fleet.publish(chart("1.0.0"))
    release = helm_release("web", valuesFrom=[{"kind": "ConfigMap", "name": "settings"}])
    before = cluster(release, config_map(data={"values.yaml": "tag: v1"}, namespace="shop"))
    assert "sync-refused HelmRelease/web" in fleet.check(before, {RELEASE: release}).alerts


def test_values_files_of_a_chart_in_git_start_from_the_top(fleet):
    spec = FROM_GIT | {"valuesFiles": ["charts/web/values.yaml", "env/prod.yaml"]}
    before = cluster(helm_release("web", chart=spec)) | below("charts/web", chart("1.0.0"))
    after = {"env/prod.yaml": "tier: edge\n", "charts/web/Chart.yaml": chart("1.0.1")["Chart.yaml"]}
    assert fleet.check(before | {"env/prod.yaml": "tier: front\n"}, after).alerts == SELECTOR


@pytest.mark.parametrize(("strategy", "is_said"), [("ChartVersion", True), ("Revision", False)])
def test_a_chart_in_git_that_changes_without_a_new_version_waits_for_one(fleet, strategy, is_said):
    before = cluster(helm_release("web", chart=FROM_GIT | {"reconcileStrategy": strategy}))
    outcome = fleet.check(
        before | below("charts/web", chart("1.0.0")), {"charts/web/values.yaml": "tier: edge\ntag: v1\n"}
    )
    assert outcome.alerts == SELECTOR
    assert ("new version" in str(outcome.report["notChecked"])) is is_said


def test_a_post_renderer_is_applied(fleet):
    fleet.publish(chart("1.0.0"))
    renderers = [{"kustomize": {"images": [{"name": "example.com/web", "newTag": "v9"}]}}]
    outcome = fleet.check(
        cluster(helm_release("web")), {RELEASE: helm_release("web", postRenderers=renderers)}
    )
    assert (outcome.alerts, outcome.restarts) == ([], ["Deployment/web"])


def test_a_chart_ref_may_name_a_helm_chart(fleet):
    def helm_chart(version):
        return source(
            "HelmChart",
            "web",
            chart="web",
            version=version,
            sourceRef={"kind": "HelmRepository", "name": "acme"},
        )

    fleet.publish(chart("1.0.0"), chart("2.0.0", "tier: edge\ntag: v1\n"))
    release = helm_release("web", chartRef={"kind": "HelmChart", "name": "web", "namespace": "flux-system"})
    outcome = fleet.check(
        cluster(release) | {"clusters/prod/chart.yaml": helm_chart("1.0.0")},
        {"clusters/prod/chart.yaml": helm_chart("2.0.0")},
    )
    assert outcome.alerts == SELECTOR
    assert outcome.finding("immutable-selector")["locations"][0]["file"] == "clusters/prod/chart.yaml"


def test_a_new_release_name_uninstalls_the_old_release(fleet):
    fleet.publish(chart("1.0.0"))
    outcome = fleet.check(cluster(helm_release("web")), {RELEASE: helm_release("web", releaseName="site")})
    assert (outcome.planned("delete"), outcome.planned("create")) == (["Deployment/web"], ["Deployment/site"])


def test_a_deleted_release_whose_chart_is_not_at_hand_is_not_rehearsed(fleet):
    kept = config_map(namespace="shop")
    outcome = fleet.check(cluster(helm_release("web"), kept), {RELEASE: kept})
    assert "is deleted" in outcome.finding("not-rehearsed")["message"]


def test_a_crd_in_an_unchanged_chart_serves_another_application(fleet):
    fleet.publish(chart("1.0.0", name="operator") | {"crds/cache.yaml": json.dumps(cache_crd())})
    after = {"apps/web/cache.yaml": custom("example.com/v1", "Cache", "c", "shop", {"size": "big"})}
    assert fleet.check(cluster(helm_release("operator", chart="operator")), after).alerts == [
        "schema Cache/c"
    ]


def test_a_chart_may_make_kustomizations(fleet):
    fleet.publish(chart("1.0.0", web="", tenant=json.dumps(kustomization("tenant", "./tenant"))))
    before = cluster(helm_release("web")) | {"tenant/settings.yaml": config_map(namespace="shop")}
    outcome = fleet.check(before, {"tenant/settings.yaml": config_map(data={"c": "d"}, namespace="shop")})
    assert outcome.planned("update") == ["ConfigMap/settings"]
