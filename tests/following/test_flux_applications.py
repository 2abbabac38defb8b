"""Kustomizations that come, go, move and wait, and the sources that they read."""

import pytest

from tests.support.fleets import URL, Outcome, bootstrap, cache_crd, custom, kustomization, source
from tests.support.manifests import config_map, deployment

WEB, CHANGED = deployment(namespace="shop"), deployment(selector={"app": "site"}, namespace="shop")
BUMPED = deployment(image="example.com/web:2", namespace="shop")
CLAIM = custom(
    "v1", "PersistentVolumeClaim", "data", "shop",
    {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
)  # fmt: skip
SELECTOR = ["immutable-selector Deployment/web"]


def cluster(*applications, **files):
    return {**bootstrap(), "clusters/prod/apps.yaml": list(applications), "apps/web/web.yaml": WEB, **files}


def test_only_what_a_change_reaches_is_rehearsed(fleet):
    before = cluster(kustomization("web", "./apps/web"), kustomization("db", "./apps/db"))
    outcome = fleet.check(before | {"apps/db/data.yaml": CLAIM}, {"apps/web/web.yaml": CHANGED})
    assert (outcome.alerts, outcome.coverage) == (SELECTOR, (3, 1, 1))
    assert outcome.finding("immutable-selector")["target"] == "prod/Kustomization/flux-system/web"
    everything = Outcome(fleet.rehearse("--base", "HEAD", "--no-only-changed", "-o", "json").report)
    assert (everything.alerts, everything.coverage) == (SELECTOR, (3, 1, 1))
    assert "PersistentVolumeClaim/data" in everything.planned("unchanged")


@pytest.mark.parametrize(
    ("settings", "deleted"),
    [
        ({}, True),
        ({"prune": False}, False),
        ({"suspend": True}, False),
        ({"deletionPolicy": "Orphan"}, False),
    ],
)
def test_a_deleted_parent_takes_its_children_and_their_objects(fleet, settings, deleted):
    before = cluster(kustomization("tenants", "./tenants"), kustomization("web", "./apps/web"))
    before |= {"tenants/db.yaml": kustomization("db", "./apps/db", **settings), "apps/db/data.yaml": CLAIM}
    outcome = fleet.check(before, {"clusters/prod/apps.yaml": kustomization("web", "./apps/web")})
    assert ("PersistentVolumeClaim/data" in outcome.planned("delete")) is deleted
    assert ("destructive-prune PersistentVolumeClaim/data" in outcome.alerts) is deleted
    for finding in outcome.report["findings"]:
        assert (fleet.path / finding["locations"][0]["file"]).is_file()


def test_a_suspended_parent_passes_no_change_on(fleet):
    def child(path):
        return kustomization("web", path)

    before = cluster(kustomization("tenants", "./tenants", suspend=True))
    before |= {"tenants/web.yaml": child("./apps/web"), "apps/site/web.yaml": CHANGED}
    outcome = fleet.check(before, {"tenants/web.yaml": child("./apps/site")})
    assert (outcome.alerts, outcome.planned("skip")) == ([], ["Kustomization/web"])


@pytest.mark.parametrize(
    ("prunes", "alerts"), [(False, []), (True, ["shared-resource PersistentVolumeClaim/data"])]
)
def test_an_object_that_moves_is_updated_and_may_be_pruned_first(fleet, prunes, alerts):
    before = cluster(kustomization("a", "./apps/a", prune=prunes), kustomization("web", "./apps/web"))
    before |= {"apps/a/data.yaml": CLAIM, "apps/a/other.yaml": config_map(namespace="shop")}
    outcome = fleet.check(before, {"apps/a/data.yaml": None, "apps/web/data.yaml": CLAIM})
    assert (outcome.alerts, outcome.planned("delete")) == (alerts, [])
    assert outcome.planned("update") == ["PersistentVolumeClaim/data"]


def test_an_object_that_moves_to_a_dependent_is_pruned_first(fleet):
    before = cluster(
        kustomization("a", "./apps/a"), kustomization("web", "./apps/web", dependsOn=[{"name": "a"}])
    )
    before |= {"apps/a/data.yaml": CLAIM, "apps/a/other.yaml": config_map(namespace="shop")}
    outcome = fleet.check(before, {"apps/a/data.yaml": None, "apps/web/data.yaml": CLAIM})
    assert outcome.planned("delete") == outcome.planned("create") == ["PersistentVolumeClaim/data"]


def test_an_object_that_an_unchanged_application_holds_too_is_shared(fleet):
    before = cluster(kustomization("db", "./apps/db"), kustomization("web", "./apps/web"))
    outcome = fleet.check(before | {"apps/db/data.yaml": CLAIM}, {"apps/web/data.yaml": CLAIM})
    assert outcome.alerts == ["shared-resource PersistentVolumeClaim/data"]
    assert "overwrite each other" in outcome.finding("shared-resource")["message"]


def test_variables_come_from_a_config_map_that_a_later_application_holds(fleet):
    def settings(tag):
        return config_map("settings", {"TAG": tag}, namespace="flux-system")

    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
    before = cluster(
        kustomization("web", "./apps/web", postBuild=variables), kustomization("config", "./config")
    )
    before |= {"apps/web/web.yaml": deployment(image="web:${TAG}", namespace="shop")}
    before |= {"config/more.yaml": kustomization("settings", "./settings"), "settings/s.yaml": settings("v1")}
    assert fleet.check(before, {"settings/s.yaml": settings("v2")}).restarts == ["Deployment/web"]


@pytest.mark.parametrize(
    ("applications", "says"),
    [
        ([kustomization("web", "./apps/web", dependsOn=[{"name": "db"}])], "will not exist"),
        (
            [
                kustomization("web", "./apps/web", dependsOn=[{"name": "db"}]),
                kustomization("db", "./apps/db", dependsOn=[{"name": "web"}]),
            ],
            "in a circle",
        ),
    ],
)
def test_a_dependency_that_never_comes_is_a_warning(fleet, applications, says):
    before = cluster(
        kustomization("web", "./apps/web", dependsOn=[{"name": "db"}]), kustomization("db", "./apps/db")
    )
    before |= {"apps/db/db.yaml": config_map(namespace="shop")}
    finding = fleet.check(before, {"clusters/prod/apps.yaml": applications}).finding("sync-refused")
    assert (finding["severity"], finding["locations"][0]["file"]) == ("warning", "clusters/prod/apps.yaml")
    assert says in finding["message"]


def test_a_crd_of_an_unchanged_application_serves_another(fleet):
    before = cluster(kustomization("crds", "./crds"), kustomization("web", "./apps/web")) | {
        "crds/cache.yaml": cache_crd()
    }
    outcome = fleet.check(
        before, {"apps/web/cache.yaml": custom("example.com/v1", "Cache", "c", "shop", {"sise": 1})}
    )
    assert (outcome.alerts, outcome.coverage) == (["schema Cache/c"], (3, 1, 1))


@pytest.mark.parametrize(
    ("url", "ref", "alerts"),
    [
        ("ssh://git@git.example.com/acme/fleet", {"branch": "main"}, SELECTOR),
        ("https://git.example.com/upstream/fleet", {"branch": "main"}, SELECTOR),
        (URL, {"tag": "v1.0.0"}, []),
        (URL, {"semver": "1.x"}, []),
    ],
)
def test_a_source_is_this_repository_by_any_spelling_unless_it_is_pinned(fleet, url, ref, alerts):
    own = kustomization("web", "./apps/web", sourceRef={"kind": "GitRepository", "name": "apps"})
    fleet.commit(cluster(source("GitRepository", "apps", url=url, ref=ref), own))
    fleet.git("tag", "v1.0.0")
    assert fleet.check({}, {"apps/web/web.yaml": CHANGED}).alerts == alerts


def test_a_new_tag_of_this_repository_is_read_from_git(fleet):
    def pinned(tag):
        own = kustomization("web", "./apps/web", sourceRef={"kind": "GitRepository", "name": "apps"})
        return {"clusters/prod/apps.yaml": [source("GitRepository", "apps", url=URL, ref={"tag": tag}), own]}

    for tag, web in (("v1", WEB), ("v2", CHANGED)):
        fleet.commit(cluster() | pinned("v1") | {"apps/web/web.yaml": web})
        fleet.git("tag", tag)
    outcome = fleet.check({}, pinned("v2"))
    assert outcome.alerts == SELECTOR
    assert [one["file"] for one in outcome.finding("immutable-selector")["locations"]] == [
        "clusters/prod/apps.yaml"
    ]


def test_another_repository_matters_only_when_its_revision_changes(fleet):
    def foreign(tag):
        own = kustomization("other", "./deploy", sourceRef={"kind": "GitRepository", "name": "other"})
        repository = source("GitRepository", "other", url="https://git.example.com/x/other", ref={"tag": tag})
        return {"clusters/prod/other.yaml": [repository, own]}

    before = cluster(kustomization("web", "./apps/web")) | foreign("v1")
    assert fleet.check(before, {"apps/web/web.yaml": BUMPED}).alerts == []
    outcome = fleet.check({}, foreign("v2"))
    assert (outcome.alerts, outcome.coverage) == (["not-rehearsed"], (3, 2, 1))
    assert "pull" in outcome.finding("not-rehearsed")["remedy"]


def test_an_artifact_generator_with_a_path_pattern(fleet):
    spec = {
        "sources": [{"alias": "all", "kind": "GitRepository", "name": "flux-system"}],
        "pathPattern": "@all/apps/{app}",
        "artifacts": [
            {
                "name": "app-{app}",
                "copy": [{"from": "@all/apps/{app}/**", "to": "@artifact/", "exclude": ["*.draft.yaml"]}],
            }
        ],
    }
    generator = custom(
        "source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "apps", "flux-system", spec
    )
    before = cluster(
        generator, kustomization("web", "./", sourceRef={"kind": "ExternalArtifact", "name": "app-web"})
    )
    outcome = fleet.check(before, {"apps/web/web.yaml": CHANGED, "apps/web/old.draft.yaml": "not: [yaml"})
    assert outcome.alerts == SELECTOR
    assert outcome.finding("immutable-selector")["locations"][0]["file"] == "apps/web/web.yaml"


def test_a_parent_that_stops_building_deletes_nothing(fleet):
    before = cluster(kustomization("tenants", "./tenants")) | {
        "tenants/web.yaml": kustomization("web", "./apps/web")
    }
    outcome = fleet.check(before, {"tenants/web.yaml": "kind: [", "apps/web/web.yaml": CHANGED})
    assert (outcome.alerts, outcome.planned("delete")) == ([*SELECTOR, "parse-error"], [])


def test_a_parent_that_did_not_build_before_is_not_taken_to_be_new(fleet):
    before = cluster(kustomization("tenants", "./tenants")) | {"tenants/web.yaml": "kind: ["}
    outcome = fleet.check(before, {"tenants/web.yaml": kustomization("web", "./apps/web")})
    assert (outcome.alerts, outcome.planned("create")) == (["not-rehearsed"], [])


def test_applications_that_multiply_meet_a_limit(fleet):
    fleet.commit(
        cluster(kustomization("a", "./loop"))
        | {"loop/next.yaml": kustomization("a${N}", "./loop", postBuild={"substitute": {"N": "${N}x"}})}
    )
    fleet.write(
        {"clusters/prod/apps.yaml": kustomization("a", "./loop", postBuild={"substitute": {"N": "x"}})}
    )
    result = fleet.rehearse("--base", "HEAD")
    assert (result.status, "applications deep" in result.err) == (2, True)


def test_a_changed_manifest_that_nothing_reads_is_named(fleet):
    outcome = fleet.check(cluster(kustomization("web", "./apps/web")), {"retired/web.yaml": CHANGED})
    assert (outcome.alerts, outcome.coverage) == ([], (2, 0, 0))
    assert "retired/web.yaml" in str(outcome.report["notChecked"])


def test_a_change_is_seen_through_a_link(fleet):
    fleet.write(
        {"shared/web.yaml": WEB, "apps/web/kustomization.yaml": "resources: [../../linked/web.yaml]\n"}
    )
    (fleet.path / "linked").symlink_to("shared")
    before = cluster(kustomization("web", "./apps/web"))
    assert fleet.check(before, {"shared/web.yaml": CHANGED}).coverage[1] == 1


@pytest.mark.parametrize(
    ("change", "alerts"),
    [
        ({"apps/web/web.yaml": BUMPED}, []),
        ({"apps/web/patch.yaml": config_map("remote", {"c": "d"})}, ["not-rehearsed"]),
    ],
)
def test_a_remote_base_that_is_not_at_hand_matters_if_the_change_may_reach_it(fleet, change, alerts):
    listed = "resources: [web.yaml, 'https://git.example.com/x/base.git//deploy?ref=v1']\n"
    before = cluster(kustomization("web", "./apps/web"))
    before |= {
        "apps/web/kustomization.yaml": listed + "patches: [{path: patch.yaml, target: {name: remote}}]\n"
    }
    outcome = fleet.check(before | {"apps/web/patch.yaml": config_map("remote")}, change)
    assert outcome.alerts == alerts
    assert all(finding["isNew"] for finding in outcome.report["findings"])
    assert "git.example.com/x/base" in str(outcome.report)


def test_a_deletion_is_placed_at_the_line_that_drops_it(fleet):
    before = cluster(kustomization("web", "./apps/web")) | {"apps/web/data.yaml": CLAIM}
    before["apps/web/kustomization.yaml"] = "resources:\n- data.yaml\n- web.yaml\n"
    after = {"apps/web/data.yaml": None, "apps/web/kustomization.yaml": "resources:\n- web.yaml\n"}
    place = fleet.check(before, after | {"apps/web/web.yaml": BUMPED}).finding("destructive-prune")[
        "locations"
    ][0]
    assert (place["file"], place["line"]) == ("apps/web/kustomization.yaml", 2)


def test_an_object_in_the_base_is_stored_as_its_neighbours_crd_has_it(fleet):
    def cache(size):
        return custom("example.com/v1", "Cache", "c", "shop", {"size": size})

    before = cluster(kustomization("crds", "./crds"), kustomization("web", "./apps/web"))
    before |= {"crds/cache.yaml": cache_crd("Cluster"), "apps/web/cache.yaml": cache(1)}
    outcome = fleet.check(before, {"apps/web/cache.yaml": cache(2)})
    assert (outcome.planned("update"), outcome.planned("create"), outcome.planned("delete")) == (
        ["Cache/c"],
        [],
        [],
    )


def test_pod_security_of_a_namespace_that_another_application_holds_counts(fleet):
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "locked", "labels": labels}}
    before = cluster(kustomization("spaces", "./spaces"), kustomization("web", "./apps/web"))
    privileged = deployment("tool", container={"securityContext": {"privileged": True}}, namespace="locked")
    outcome = fleet.check(before | {"spaces/locked.yaml": namespace}, {"apps/web/tool.yaml": privileged})
    assert outcome.alerts == ["pods-refused Deployment/tool"]


def test_a_change_below_a_parent_that_never_built_is_no_all_clear(fleet):
    before = cluster(kustomization("tenants", "./tenants")) | {
        "tenants/web.yaml": kustomization("web", "./apps/web")
    }
    before["tenants/kustomization.yaml"] = "resources: [web.yaml, gone.yaml]\n"
    assert fleet.check(before, {"apps/web/web.yaml": CHANGED}).alerts == ["not-rehearsed"]
