"""Finding roots, naming clusters, and choosing what each is compared with."""

import shutil

import pytest

from kube_rehearse.manifests.syntax.writing import yaml_document
from tests.support.applications import application
from tests.support.cli import rehearse
from tests.support.fleets import (
    CHARTS,
    URL,
    Outcome,
    below,
    bootstrap,
    chart,
    custom,
    helm_release,
    kustomization,
    source,
)
from tests.support.manifests import deployment

WEB, CHANGED = deployment(namespace="shop"), deployment(selector={"app": "site"}, namespace="shop")
APPS = kustomization("web", "./apps/web")
CHANGE = {"apps/web/web.yaml": CHANGED}


def targets_of(outcome):
    return sorted(one["target"] for one in outcome.report["findings"] if one["rule"] == "immutable-selector")


def clusters(*names):
    roots = ({**bootstrap(f"clusters/{name}"), f"clusters/{name}/apps.yaml": APPS} for name in names)
    return {path: content for root in roots for path, content in root.items()} | {"apps/web/web.yaml": WEB}


def self_applying(root):
    """Neither its source nor its Kustomization is called flux-system."""
    own = {"sourceRef": {"kind": "GitRepository", "name": "fleet"}}
    return {
        f"{root}/config/kustomization.yaml": "resources: [cluster.yaml]\n",
        f"{root}/config/cluster.yaml": [
            source("GitRepository", "fleet", url=URL, ref={"branch": "main"}),
            kustomization("cluster", f"./{root}", **own),
        ],
        f"{root}/apps.yaml": kustomization("web", "./apps/web", **own),
    }


def flux_instance(path):
    sync = {"kind": "GitRepository", "url": URL, "ref": "refs/heads/main", "path": path}
    return custom("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "flux-system", {"sync": sync})


@pytest.mark.parametrize(
    "root",
    [
        {"live/prod/apps.yaml": APPS},
        {"live/prod/apps.yaml": APPS, "bootstrap/flux.yaml": flux_instance("live/prod")},
        {"live/prod/apps.yaml": APPS, "live/prod/flux-system/flux.yaml": flux_instance("./live/prod")},
        {
            "live/base/apps.yaml": APPS,
            "live/base/kustomization.yaml": "resources: [apps.yaml]\n",
            "live/prod/kustomization.yaml": "resources: [../base]\n",
        },
        {
            **bootstrap("live/prod"),
            "live/prod/apps.yaml": APPS,
            "archive/old/ks.yaml": APPS,
            "docs/ks.yaml": APPS,
        },
        {
            "base/flux.yaml": [kustomization("flux-system", "./live/${NAME}"), APPS],
            "base/prod.yaml": kustomization("flux-system", "./live/prod") | {"spec": {"path": "./live/prod"}},
            "live/prod/kustomization.yaml": "resources: [../../base/flux.yaml]\n"
            "patches: [{path: ../../base/prod.yaml}]\n",
        },
        self_applying("live/prod"),
        {
            "live/prod/apps.yaml": [APPS, kustomization("others", "./others")],
            "others/db/app/db.yaml": deployment("db", namespace="shop"),
            "archive/db/ks.yaml": kustomization("db", "./others/db/app"),
            "archive/gone/ks.yaml": kustomization("gone", "./others/gone"),
            "unused/cache/ks.yaml": kustomization("cache", "./unused/cache/app"),
            "unused/cache/app/cache.yaml": deployment("cache"),
        },
        {
            "live/prod/apps/apps.yaml": APPS,
            "live/prod/apps/kustomization.yaml": "resources: [apps.yaml]\n",
            "flux/values.yaml": "instance:\n  sync: {kind: GitRepository, path: live/prod}\n",
        },
    ],
    ids=[
        "bare",
        "operator",
        "own operator",
        "overlay",
        "beside retired ones",
        "patched path",
        "own names",
        "guessed beside retired ones",
        "operator's values",
    ],
)
def test_the_root_is_found(fleet, root):
    outcome = fleet.check(root | {"apps/web/web.yaml": WEB}, CHANGE)
    assert targets_of(outcome) == ["prod/Kustomization/flux-system/web"]
    assert rehearse("targets", cwd=fleet.path).out.split() == ["prod"]


@pytest.mark.parametrize(
    ("name", "tag", "is_followed"),
    [("flux-system", "latest", True), ("manifests", "main", True), ("manifests", "v1.2.0", False)],
)
@pytest.mark.parametrize("top", [".", "kubernetes"])
def test_an_artifact_that_is_pushed_from_a_folder_is_that_folder(fleet, top, name, tag, is_followed):
    artifact = source("OCIRepository", name, url="oci://registry.example.com/acme/fleet", ref={"tag": tag})
    web = kustomization("web", "./apps/web", sourceRef={"kind": "OCIRepository", "name": name})
    before = below(top, {"clusters/prod/apps.yaml": [artifact, web], "apps/web/web.yaml": WEB})
    assert bool(targets_of(fleet.check(before, below(top, CHANGE)))) == is_followed


def test_a_root_that_cannot_be_followed_is_no_all_clear(fleet):
    before = self_applying("live/prod") | {"apps/web/web.yaml": WEB}
    before["live/prod/config/cluster.yaml"] = before["live/prod/config/cluster.yaml"][1:]
    assert fleet.check(before, CHANGE).alerts == ["not-rehearsed"]


def test_a_chart_of_applications_that_is_not_at_hand_is_no_all_clear(fleet):
    dependency = f"dependencies: [{{name: argocd-apps, version: 2.0.0, repository: '{CHARTS}'}}]\n"
    before = {"argocd/Chart.yaml": f"apiVersion: v2\nname: argocd\nversion: 1.0.0\n{dependency}"}
    outcome = fleet.check(
        before | below("apps/web", chart("1.0.0")), {"apps/web/values.yaml": "tier: back\n"}
    )
    assert "apps/web/values.yaml may belong to" in outcome.finding("not-rehearsed")["message"]


def test_changed_values_that_no_application_reads_are_listed(fleet):
    before = clusters("prod") | below("charts/web", chart("1.0.0"))
    outcome = fleet.check(before, {"charts/web/values.yaml": "tier: back\n", "mkdocs.yaml": "theme: plain\n"})
    unread = [one["what"] for one in outcome.report["notChecked"]]
    assert (outcome.alerts, unread) == (
        [],
        ["changed manifests that no application reads: charts/web/values.yaml"],
    )


def test_other_files_that_an_unfound_build_takes_are_listed(fleet):
    generator = "configMapGenerator: [{name: job, files: [run.sh]}]\n"
    taken = ["charts/web/templates/_helpers.tpl", "jobs/run.sh"]
    others = ["charts/web/README.md", "jobs/notes.txt", "apps/web/run.sh", "scripts/run.sh"]
    before = clusters("prod") | below("charts/web", chart("1.0.0")) | {"jobs/kustomization.yaml": generator}
    before |= {"apps/web/kustomization.yaml": "# See run.sh.\nresources: [web.yaml]\n"}
    outcome = fleet.check(before, dict.fromkeys(taken + others, "new\n"))
    unread = [one["what"] for one in outcome.report["notChecked"]]
    assert unread == [f"changed manifests that no application reads: {', '.join(taken)}"]


def test_a_cluster_keeps_its_history_when_its_root_moves(fleet):
    after = dict.fromkeys(clusters("prod")) | clusters("production") | CHANGE
    assert targets_of(fleet.check(clusters("prod"), after)) == ["production/Kustomization/flux-system/web"]


def test_a_cluster_whose_root_is_deleted_is_no_all_clear(fleet):
    after = {path: None for path in clusters("stage") if path.startswith("clusters")}
    outcome = fleet.check(clusters("prod", "stage"), after)
    assert outcome.alerts == ["not-rehearsed"]
    assert "stage" in outcome.finding("not-rehearsed")["message"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--target", "stage"],
        ["--root", "clusters/stage"],
        ["--target", "stage/Kustomization/flux-system/web"],
    ],
)
def test_one_cluster_or_application_can_be_chosen(fleet, flags):
    outcome = fleet.check(clusters("prod", "stage"), CHANGE, *flags)
    assert targets_of(outcome) == ["stage/Kustomization/flux-system/web"]


@pytest.mark.parametrize(
    ("name", "meant"), [("stag", "stage"), ("stage/Kustomization/flux-system/wev", "system/web")]
)
def test_a_misspelt_choice_is_refused(fleet, name, meant):
    fleet.commit(clusters("prod", "stage"))
    result = fleet.rehearse("--base", "HEAD", "--target", name)
    assert (result.status, meant in result.err) == (2, True)


def test_it_runs_from_a_subfolder_and_against_a_folder(fleet, tmp_path):
    fleet.commit(clusters("prod"))
    old = shutil.copytree(fleet.path, tmp_path / "old")
    fleet.write(CHANGE)
    for base in ("HEAD", old):
        outcome = Outcome(rehearse("--base", base, "-o", "json", cwd=fleet.path / "clusters").report)
        assert outcome.finding("immutable-selector")["locations"][0]["file"] == "../apps/web/web.yaml"


def test_each_configured_cluster_has_its_own_snapshot(fleet):
    fleet.commit(clusters("prod", "stage"))
    for name, change in (("prod", {}), ("stage", CHANGE)):
        fleet.write(change)
        flags = ["--target", name, "--base", "HEAD", "--no-only-changed", "--save-state", f"{name}.json"]
        fleet.commit({})
        assert fleet.rehearse(*flags).status == 0
    config = {name: {"root": f"clusters/{name}", "snapshot": f"{name}.json"} for name in ("prod", "stage")}
    fleet.write({".rehearse.yaml": {"format": 1, "clusters": config}})
    assert targets_of(Outcome(fleet.rehearse("-o", "json").report)) == ["prod/Kustomization/flux-system/web"]


def test_one_snapshot_cannot_stand_for_two_clusters(fleet):
    fleet.commit(clusters("prod", "stage") | {"dump.yaml": WEB})
    result = fleet.rehearse("--snapshot", "dump.yaml")
    assert (result.status, "--target" in result.err) == (2, True)


def test_ignores_and_baselines_know_clusters(fleet):
    ignore = {"rule": "immutable-selector", "target": "stage", "reason": "it is rebuilt nightly"}
    before = clusters("prod", "stage") | {".rehearse.yaml": {"format": 1, "ignore": [ignore]}}
    assert targets_of(fleet.check(before, CHANGE)) == ["prod/Kustomization/flux-system/web"]
    assert fleet.rehearse("--base", "HEAD", "--write-baseline", "baseline.json").status == 0
    assert fleet.rehearse("--base", "HEAD", "--baseline", "baseline.json").status == 0


def test_offline_asks_for_no_comparison(fleet):
    fleet.commit(clusters("prod") | {"apps/web/release.yaml": helm_release("api")})
    outcome = Outcome(fleet.rehearse("--offline", "-o", "json").report)
    assert (outcome.alerts, outcome.coverage) == ([], (3, 3, 2))
    (missed,) = (one for one in outcome.report["notChecked"] if "was not rehearsed" in one["what"])
    assert [one["name"] for one in missed["objects"]] == ["api"]


def test_a_repository_with_no_applications_says_so(fleet):
    fleet.commit({"deploy/web.yaml": WEB})
    result = fleet.rehearse("--base", "HEAD")
    assert (result.status, "nothing to rehearse" in result.err) == (2, True)


def test_a_root_that_points_itself_at_nothing_is_a_finding(fleet):
    before = clusters("prod")
    git_repository, _, *others = before["clusters/prod/sync.yaml"]
    after = {
        "clusters/prod/sync.yaml": [git_repository, kustomization("flux-system", "./clusters/prd"), *others]
    }
    outcome = fleet.check(before, after, "--root", "clusters/prod")
    assert (outcome.alerts, outcome.planned("delete")) == (["kustomize-build"], [])


@pytest.mark.parametrize(
    ("branch", "others", "alerts"),
    [
        ("team", [], ["not-rehearsed"]),
        ("main", [], ["kustomize-build"]),
        ("team", ["./apps/web"], ["kustomize-build"]),
    ],
)
def test_a_branch_of_which_no_path_is_here_holds_other_files(fleet, branch, others, alerts):
    own = {"sourceRef": {"kind": "GitRepository", "name": "team"}}
    before = bootstrap() | {
        "clusters/prod/team.yaml": [
            source("GitRepository", "team", url=URL, ref={"branch": branch}),
            *(kustomization("other", path, **own) for path in others),
        ],
        "apps/web/web.yaml": WEB,
    }
    added = {"clusters/prod/new.yaml": kustomization("new", "./production", **own)}
    assert fleet.check(before, added).alerts == alerts


def test_a_base_that_does_not_parse_is_named_by_its_path_in_the_repository(fleet):
    outcome = fleet.check(clusters("prod") | {"apps/web/web.yaml": "kind: a: b\n"}, CHANGE)
    assert "render: apps/web/web.yaml cannot be parsed" in outcome.finding("not-rehearsed")["message"]


def test_the_first_line_counts_the_changed_manifests_that_no_application_reads(fleet):
    fleet.commit(clusters("prod"))
    fleet.write({"unused/web.yaml": WEB})
    first = fleet.rehearse("--base", "HEAD").out.splitlines()[0]
    assert first.endswith("No application reads 1 changed manifest.")


def test_a_root_chart_whose_values_choose_the_applications_is_no_all_clear(fleet):
    template = (
        "{{ if .Values.web }}\n" + yaml_document(application("web", URL, path="apps/web")) + "{{ end }}\n"
    )
    root = chart("1.0.0", values="web: false\n", web=template) | {"values-prod.yaml": "web: true\n"}
    prod = application("prod", URL, path="root", helm={"valueFiles": ["values-prod.yaml"]})
    assert fleet.check(below("root", root) | {"apps/web/web.yaml": WEB}, CHANGE).alerts == ["not-rehearsed"]
    fleet.write({"apps/web/web.yaml": WEB})
    outcome = fleet.check({"prod.yaml": prod}, CHANGE, "--root", "prod.yaml")
    assert outcome.alerts == ["immutable-selector Deployment/web"]


def test_a_root_that_lacks_the_remote_base_of_its_patch_is_no_all_clear(fleet):
    settings = {"resources": ["sync.yaml", "apps.yaml", "https://files.invalid/flux.yaml"]}
    patch = {"patches": [{"patch": yaml_document(deployment("helm-controller"))}]}
    before = clusters("prod") | {"clusters/prod/kustomization.yaml": settings | patch}
    assert fleet.check(before, CHANGE).alerts == ["not-rehearsed"]


def test_in_a_moved_repository_a_source_of_another_name_is_another_repository(fleet):
    fleet.git("remote", "set-url", "origin", "https://git.example.com/new-owner/fleet.git")
    other = [
        source(
            "GitRepository", "tools", url="https://git.example.com/acme/tools.git", ref={"branch": "main"}
        ),
        kustomization("tools", "./apps", sourceRef={"kind": "GitRepository", "name": "tools"}),
    ]
    outcome = fleet.check(clusters("prod") | {"clusters/prod/tools.yaml": other}, CHANGE)
    assert targets_of(outcome) == ["prod/Kustomization/flux-system/web"]
