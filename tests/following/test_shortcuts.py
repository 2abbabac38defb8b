"""Skipping unchanged applications, the cache and the lazy copy of the base change no result.

For a longer search: `REHEARSE_EXAMPLES=100 pytest` on this file.
"""

import os
import shutil
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support.fleets import (
    CHARTS,
    URL,
    below,
    bootstrap,
    chart,
    custom,
    helm_release,
    kustomization,
    source,
)
from tests.support.manifests import config_map, deployment

EXAMPLES = int(os.environ.get("REHEARSE_EXAMPLES", 3))


class App(NamedTuple):
    form: str
    folder: str
    tag: str
    tier: str
    version: str
    has_settings: bool


class Shared(NamedTuple):
    """What several applications read."""

    variable: str = "a"
    base_label: str = "a"
    chart_tier: str = "front"
    values_tag: str = "v1"
    chart_version: str = "1.0.0"
    settings_owner: str = "ant"


NAMES = st.sampled_from(["ant", "bee", "cat", "dog"])
APP_FIELDS = {
    "form": st.sampled_from(["plain", "overlay", "remote chart", "shared source", "own chart"]),
    "folder": st.sampled_from(["apps", "moved"]),
    "tag": st.sampled_from(["", "v2", "v3"]),
    "tier": st.sampled_from(["", "back"]),
    "version": st.sampled_from(["1.0.0", "2.0.0"]),
    "has_settings": st.booleans(),
}
OTHER_SHARED = Shared("b", "b", "edge", "v9", "2.0.0", "bee")
APPS = st.builds(App, **APP_FIELDS)
EDITS = st.one_of(
    st.tuples(st.just("shared"), st.sampled_from(Shared._fields), st.none()),
    st.tuples(st.just("field"), NAMES, st.tuples(st.sampled_from(App._fields), APPS)),
    st.tuples(st.just("app"), NAMES, st.none() | APPS),
)


def edited(apps, shared, edits):
    apps = dict(apps)
    for what, name, change in edits:
        if what == "shared":
            shared = shared._replace(**{name: getattr(OTHER_SHARED, name)})
        elif what == "app":
            apps[name] = change
        elif apps.get(name):
            apps[name] = apps[name]._replace(**{change[0]: getattr(change[1], change[0])})
    return {name: app for name, app in apps.items() if app}, shared


def values_of(app):
    return {key: value for key, value in (("tag", app.tag), ("tier", app.tier)) if value}


def manifests_of(name, app, shared, variable):
    """The files of an application that has no chart. One ConfigMap moves between applications."""
    files = {"own.yaml": config_map(f"{name}-own", {"a": variable})}
    files |= {"settings.yaml": config_map(f"{name}-settings")} if app.has_settings else {}
    files |= {"moving.yaml": config_map("moving")} if shared.settings_owner == name else {}
    image = f"example.com/web:{app.tag or 'v1'}"
    if app.form == "plain":
        return files | {"web.yaml": deployment(name, selector={"app": name + app.tier}, image=image)}
    overlay = {
        "resources": [*files, "../../base"],
        "nameSuffix": f"-{name}",
        "labels": [{"pairs": {"app": name + app.tier}, "includeSelectors": True}],
        "images": [{"name": "example.com/web", "newTag": app.tag or "v1"}],
    }
    return files | {"kustomization.yaml": overlay}


def common_files(shared):
    return {
        "base/kustomization.yaml": {"resources": ["web.yaml"]},
        "base/web.yaml": deployment(selector={"base": shared.base_label}),
        **below("charts/web", chart("1.0.0", f"tier: {shared.chart_tier}\ntag: v1\n")),
    }


def flux_repository(apps, shared):
    reference = {"kind": "HelmRepository", "name": "acme"}
    files = bootstrap() | common_files(shared)
    files["clusters/prod/shared.yaml"] = [
        config_map("variables", {"COLOUR": shared.variable}, namespace="flux-system"),
        config_map("values", {"values.yaml": f"tag: {shared.values_tag}"}, namespace="shop"),
        source("HelmChart", "web", chart="web", version=shared.chart_version, sourceRef=reference),
    ]
    own_source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    charts = {
        "remote chart": {},
        "shared source": {"chartRef": {"kind": "HelmChart", "name": "web", "namespace": "flux-system"}},
        "own chart": {
            "chart": {"chart": "./charts/web", "reconcileStrategy": "Revision", "sourceRef": own_source}
        },
    }
    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "variables"}]}
    for name, app in apps.items():
        path = f"{app.folder}/{name}"
        files[f"clusters/prod/{name}.yaml"] = kustomization(
            name, path, targetNamespace="shop", postBuild=variables
        )
        if app.form in charts:
            values_from = [{"kind": "ConfigMap", "name": "values"}] * app.has_settings
            release = helm_release(
                name, app.version, values=values_of(app), valuesFrom=values_from, **charts[app.form]
            )
            files[f"{path}/release.yaml"] = release
        else:
            files |= below(path, manifests_of(name, app, shared, "${COLOUR}"))
    return files


def argo_application(name, source):
    spec = {
        "project": "default",
        "destination": {"name": "in-cluster", "namespace": "shop" if name != "root" else "argocd"},
        "syncPolicy": {"automated": {"prune": True, "allowEmpty": True}},
        "sources" if isinstance(source, list) else "source": source,
    }
    body = custom("argoproj.io/v1alpha1", "Application", name, "argocd", spec)
    body["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    return body


def argo_repository(apps, shared):
    files = common_files(shared) | {
        "root.yaml": argo_application("root", {"repoURL": URL, "path": "argo"}),
        "argo/namespace.yaml": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}},
        "values/shared.yaml": f"tag: {shared.values_tag}\n",
    }
    for name, app in apps.items():
        path, helm = f"{app.folder}/{name}", {"valuesObject": values_of(app)}
        remote = {"repoURL": CHARTS, "chart": "web", "targetRevision": app.version, "helm": helm}
        sources = {
            "remote chart": remote,
            "shared source": [
                {**remote, "helm": {**helm, "valueFiles": ["$own/values/shared.yaml"]}},
                {"repoURL": URL, "ref": "own"},
            ],
            "own chart": {
                "repoURL": URL,
                "path": "charts/web",
                "helm": {**helm, "valueFiles": ["/values/shared.yaml"]},
            },
        }
        files[f"argo/{name}.yaml"] = argo_application(
            name, sources.get(app.form, {"repoURL": URL, "path": path})
        )
        files |= {} if app.form in sources else below(path, manifests_of(name, app, shared, shared.variable))
    return files


def what_is_new(result):
    report = result.report
    findings = [
        (one["rule"], one["severity"], one["target"], one["object"], one["field"])
        for one in report["findings"]
        if one["isNew"] is not False
    ]
    changes = [step for step in report["plan"] if step["action"] not in ("unchanged", "skip")]
    return set(map(str, findings + changes))


@pytest.mark.parametrize("files_of", [flux_repository, argo_repository])
def test_the_quick_run_agrees_with_the_full_one(fleet, files_of):
    fleet.publish(chart("1.0.0"), chart("2.0.0", "tier: renamed\ntag: v1\n"))
    old_copy, seen_changes = fleet.path.parent / "old", []

    def lay_out(files):
        for entry in fleet.path.iterdir():
            if entry.name != ".git":
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        fleet.write(files)

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(NAMES, APPS, min_size=3), st.lists(EDITS, min_size=1, max_size=3))
    def compare(apps, edits):
        lay_out(files_of(apps, Shared()))
        fleet.commit({})
        shutil.rmtree(old_copy, ignore_errors=True)
        shutil.copytree(fleet.path, old_copy, ignore=shutil.ignore_patterns(".git"))
        fleet.rehearse("--offline")  # It fills the cache with the old revision, under the same paths.
        lay_out(files_of(*edited(apps, Shared(), edits)))

        quick = what_is_new(fleet.rehearse("--base", "HEAD", "-o", "json", "--diff"))
        full = fleet.rehearse("--base", old_copy, "-o", "json", "--diff", "--no-only-changed", "--no-cache")

        assert quick == what_is_new(full)
        assert "not-rehearsed" not in full.out
        seen_changes.extend(quick)

    compare()
    assert seen_changes
