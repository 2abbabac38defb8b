"""`targets`, `init`, the hook and `snapshot` in a Flux repository."""

import json

import pytest

from kube_rehearse.config.file import read_config
from tests.support import live
from tests.support.cli import rehearse
from tests.support.fleets import Outcome, bootstrap, chart, helm_release, kustomization
from tests.support.manifests import config_map, deployment

pytestmark = pytest.mark.real

PROD = {
    **bootstrap(),
    "clusters/prod/shop.yaml": kustomization("shop", "./apps/shop"),
    "clusters/prod/jobs.yaml": kustomization("jobs", "./apps/jobs"),
    "apps/shop/web.yaml": deployment(namespace="shop"),
    "apps/jobs/settings.yaml": config_map(namespace="shop"),
}
NEW_SELECTOR = {"apps/shop/web.yaml": deployment(selector={"app": "other"}, namespace="shop")}


@pytest.fixture
def committing(fleet, monkeypatch):
    def run(*flags):
        monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
        return rehearse("pre-commit", *flags, cwd=fleet.path)

    return run


def test_init_keeps_the_names_that_are_found_without_it(fleet):
    fleet.commit({**PROD, **bootstrap("clusters/stage"), "by-hand/a.yaml": config_map()})
    assert json.loads(rehearse("targets", "-o", "json", cwd=fleet.path).out) == ["prod", "stage"]
    fleet.write(NEW_SELECTOR)
    found = fleet.rehearse("--base", "HEAD", "-o", "json").report["findings"]
    assert rehearse("init", cwd=fleet.path).status == 0
    assert rehearse("targets", cwd=fleet.path).out.split() == ["by-hand", "prod", "stage"]
    assert fleet.rehearse("--base", "HEAD", "-o", "json").report["findings"] == found != []


def test_init_leaves_out_what_no_application_applies_where_they_apply_nearly_all(fleet):
    many = {f"clusters/prod/{n}.yaml": kustomization(f"app-{n}", f"./apps/{n}") for n in range(4)}
    apps = {f"apps/{n}/a.yaml": config_map(f"app-{n}") for n in range(5)}
    fleet.commit(PROD | many | apps)
    assert "(apps/4): no Flux or Argo CD application applies it" in rehearse("init", cwd=fleet.path).err
    config = read_config(str(fleet.path / ".rehearse.yaml"))
    assert (list(config.clusters), config.targets) == (["prod"], {})


def test_the_hook_needs_no_config(fleet, committing):
    fleet.commit(PROD)
    fleet.stage(NEW_SELECTOR)
    outcome = Outcome(committing("-o", "json").report)
    assert (outcome.alerts, outcome.coverage) == (["immutable-selector Deployment/web"], (3, 1, 1))


def test_the_hook_is_silent_for_a_commit_that_affects_nothing(fleet, committing):
    fleet.commit(PROD | {"apps/jobs/broken.yaml": "kind: ["})
    assert committing() == (0, "", "")
    fleet.stage({"README.md": "words"})
    assert committing() == (0, "", "")


def test_outside_a_commit_the_hook_checks_every_application(fleet):
    fleet.commit(PROD)
    assert len(rehearse("pre-commit", "-o", "json", cwd=fleet.path).report["targets"]) == 3


def test_the_hook_says_once_how_to_pull(fleet, committing, monkeypatch):
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    fleet.commit(PROD)
    fleet.stage({"apps/shop/charts.yaml": [helm_release(name, chart=name) for name in "abcde"]})
    result = committing()
    assert (result.status, "not-rehearsed" in result.out) == (0, True)
    assert result.err.count("kubectl rehearse pull --default-base HEAD") == 1


def test_the_hook_warns_of_an_untracked_manifest_that_a_build_reads(fleet, committing):
    fleet.commit(PROD)
    fleet.stage({"apps/shop/settings.yaml": config_map("new", namespace="shop")})
    fleet.write({"apps/shop/draft.yaml": config_map("draft", namespace="shop")})
    assert "apps/shop/draft.yaml is read, but git does not track it" in committing().err


def test_a_snapshot_can_hold_just_what_a_cluster_needs(fleet, plane, monkeypatch):
    live.use(plane, monkeypatch)
    namespaces = [live.named("v1", "Namespace", name) for name in ("shop", "flux-system", "other")]
    values = live.named("v1", "ConfigMap", "values", "shop", data={"values.yaml": "tag: from-the-cluster"})
    live.apply(
        plane, *namespaces, values, deployment(namespace="shop"), config_map("unrelated", namespace="other")
    )
    fleet.publish(chart("1.0.0"))
    releases = [
        helm_release("api", valuesFrom=[{"kind": "ConfigMap", "name": "values"}]),
        helm_release("gone", "2.0.0"),
    ]
    config = "format: 1\nclusters:\n  prod: {root: clusters/prod, snapshot: prod.json}\n"
    fleet.commit({**PROD, **NEW_SELECTOR, "apps/shop/api.yaml": releases, ".rehearse.yaml": config})

    taken = rehearse(
        "snapshot", "prod.json", "--target=prod", "--chart-archives", fleet.archives, cwd=fleet.path
    )

    assert (taken.status, "may lack the objects of HelmRelease shop/gone" in taken.err) == (0, True), (
        taken.err
    )
    assert "unrelated" not in (text := (fleet.path / "prod.json").read_text())
    assert "from-the-cluster" in text
    from_snapshot, from_cluster = (
        Outcome(fleet.rehearse("-o", "json", *flags).report) for flags in ((), ("--context", "test"))
    )
    assert from_snapshot.report["plan"] == from_cluster.report["plan"]
    assert from_snapshot.alerts == from_cluster.alerts
    assert "immutable-selector Deployment/web" in from_snapshot.alerts
