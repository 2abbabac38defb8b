"""Random installs, drift and upgrades: before each run of real Helm, the model says what it will leave."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from kube_rehearse.cluster.snapshots import read_state
from kube_rehearse.engine.run import rehearse_target
from kube_rehearse.model.changes import changes
from kube_rehearse.model.helm import Release, history_of
from kube_rehearse.model.objects import content_of, id_of
from kube_rehearse.model.steps import Action
from kube_rehearse.model.targets import ApplyOptions, InputOptions, StateOptions, Target
from kube_rehearse.model.values import without
from tests.support import real_apply
from tests.support.contents import api_path
from tests.support.programs import helm_program
from tests.support.record import write_dump

pytestmark = pytest.mark.real

SEQUENCES = int(os.environ.get("HELM_SEQUENCES", "3"))
RELEASE = Release("demo", "default")
PLURALS = {
    "ConfigMap": ("v1", "configmaps"),
    "Secret": ("v1", "secrets"),
    "Deployment": ("apps/v1", "deployments"),
    "Backup": ("ops.example.com/v1", "backups"),
}
CRDS = api_path("apiextensions.k8s.io/v1", "customresourcedefinitions")
OPEN_SCHEMA = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
BACKUP_CRD = {
    "metadata": {"name": "backups.ops.example.com"},
    "spec": {
        "group": "ops.example.com",
        "scope": "Namespaced",
        "names": {"kind": "Backup", "plural": "backups"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": OPEN_SCHEMA}],
    },
}


def manifest(kind, name, annotations=None, **rest):
    metadata = {"name": name, **({"annotations": annotations} if annotations else {})}
    return {"apiVersion": PLURALS[kind][0], "kind": kind, "metadata": metadata, **rest}


def deployment(app, replicas, env, strategy):
    container = {"name": "main", "image": "web", "env": [{"name": k, "value": v} for k, v in env.items()]}
    template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}}
    spec = {"selector": {"matchLabels": {"app": app}}, "template": template, **replicas, **strategy}
    return manifest("Deployment", "web", spec=spec)


def mostly(usual, *rare):
    return st.sampled_from([usual] * 4 * len(rare) + list(rare))


def hook(events, policy=""):
    return {"helm.sh/hook": events, **({"helm.sh/hook-delete-policy": policy} if policy else {})}


pairs = st.dictionaries(st.sampled_from("xyz"), st.sampled_from("12"), min_size=1)
roles = st.sampled_from([None] * 4 + [{"helm.sh/resource-policy": "keep"}]) | st.builds(
    hook,
    st.sampled_from(
        ["pre-install,pre-upgrade", "post-install,post-upgrade", "pre-upgrade,post-upgrade", "test"]
    ),
    st.sampled_from(["", "hook-succeeded", "hook-failed", "before-hook-creation, hook-succeeded"]),
)
settings_maps = st.builds(lambda data: manifest("ConfigMap", "settings", data=data), pairs)
objects = {
    "settings": settings_maps,
    "extra": st.builds(lambda role, data: manifest("ConfigMap", "extra", role, data=data), roles, pairs),
    "web": st.builds(
        deployment,
        mostly("web", "other"),
        st.sampled_from([{}, {"replicas": 2}]),
        pairs,
        mostly({}, {"strategy": {"type": "Recreate"}}),
    ),
    "frozen": st.builds(
        lambda x: manifest("ConfigMap", "frozen", data={"x": x}, immutable=True), mostly("1", "2")
    ),
    "nightly": st.builds(lambda spec: manifest("Backup", "nightly", spec=spec), pairs),
}


@st.composite
def charts(draw):
    chosen = [draw(strategy) for strategy in objects.values() if draw(mostly(True, False))]
    # Copies of one object are sent at once on an install, so only equal ones have a certain outcome.
    twice = [body for body in chosen[:1] if draw(mostly(False, True))]
    return chosen + twice or [draw(settings_maps)]


MARKS = {"metadata": {"labels": RELEASE.labels, "annotations": RELEASE.annotations}}
drifts = st.sampled_from(
    [
        ("PATCH", "ConfigMap", "settings", {"data": {"x": "edited", "added": "1"}}),
        ("PATCH", "Deployment", "web", {"spec": {"replicas": 5}}),
        ("PATCH", "Backup", "nightly", {"spec": {"x": "edited", "y": None}}),
        ("PATCH", "ConfigMap", "extra", {"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}),
        ("PATCH", "ConfigMap", "extra", MARKS),
        ("PATCH", "Backup", "nightly", MARKS),
        ("POST", "ConfigMap", None, manifest("ConfigMap", "extra", data={"by": "hand"})),
        ("POST", "Backup", None, manifest("Backup", "nightly", spec={"by": "hand"})),
        ("DELETE", "ConfigMap", "settings", None),
        ("DELETE", "Deployment", "web", None),
    ]
)
HELM_4_FLAGS = {
    "--force-conflicts": {"force_conflicts": True},
    "--server-side=true": {"helm_server_side": True},
    "--server-side=false": {"helm_server_side": False},
}
FLAGS = {
    "--take-ownership": {"take_ownership": True},
    "--force": {"force": True},
    "--no-hooks": {"no_hooks": True},
    "--cleanup-on-fail": {"cleanup_on_fail": True},
    "--history-max=1": {"history_max": 1},
    "--atomic": {"atomic": True, "wait": True},
    **HELM_4_FLAGS,
}
runs = st.tuples(
    st.lists(drifts, max_size=2),
    st.sampled_from([3, 4]),
    charts(),
    st.lists(st.sampled_from([*FLAGS, "--take-ownership", "--atomic"]), max_size=2, unique=True),
    mostly("upgrade --install", "upgrade", "install", "install --replace"),
)


def test_helm_leaves_what_the_model_says(plane):
    assert plane.request("POST", CRDS, BACKUP_CRD)[0] == 201
    real_apply.let_caches_catch_up(plane)

    @settings(max_examples=SEQUENCES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.lists(runs, min_size=3, max_size=3))
    def play(sequence):
        for api_version, plural in PLURALS.values():
            plane.request("DELETE", api_path(api_version, plural, "default"))
        waits = any("--atomic" in flags for _, _, _, flags, _ in sequence)
        for edits, major, drawn, flags, command in sequence:
            # No controller runs, so Helm would wait for a Deployment in vain.
            chart = [body for body in drawn if not waits or body["kind"] != "Deployment"]
            chart = chart or [manifest("ConfigMap", "settings")]
            for method, kind, name, body in edits:
                content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
                path = api_path(*PLURALS[kind], "default", name)
                plane.request(method, f"{path}?fieldManager=editor", body, content_type)
            with tempfile.TemporaryDirectory() as folder:
                known = [flag for flag in flags if _is_known(flag, major, command)]
                compare_one_run(plane, Path(folder), major, chart, known, command)

    play()


def frozen(value):
    return manifest("ConfigMap", "frozen", data={"x": value}, immutable=True)


OLD = [manifest("ConfigMap", "settings", data={"x": "1"}), frozen("1")]
REFUSED = [manifest("ConfigMap", "settings", data={"y": "2"}), manifest("ConfigMap", "extra"), frozen("2")]
DROPS_ONE = [manifest("ConfigMap", "extra"), frozen("2")]
UNSTORABLE = [manifest("ConfigMap", "extra"), manifest("ConfigMap", "settings", data={"no spaces": "1"})]


@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.parametrize(
    ("installed", "chart", "flags", "extra_exists"),
    [
        (OLD, REFUSED, ["--atomic"], False),
        (OLD, REFUSED, ["--atomic", "--take-ownership"], True),
        (OLD, REFUSED, ["--cleanup-on-fail"], False),
        (OLD, DROPS_ONE, ["--atomic"], False),
        (None, UNSTORABLE, ["--atomic", "--take-ownership"], True),
    ],
    ids=[
        "rollback",
        "rollback-deletes-adopted",
        "cleanup",
        "rollback-of-dropped",
        "uninstall-deletes-adopted",
    ],
)
def test_a_failed_release_is_undone_as_helm_does_it(
    plane, tmp_path_factory, major, installed, chart, flags, extra_exists
):
    assert plane.request("POST", CRDS, BACKUP_CRD)[0] == 201
    real_apply.let_caches_catch_up(plane)
    if installed:
        compare_one_run(plane, tmp_path_factory.mktemp("old"), major, installed, [], "install")
    if extra_exists:
        plane.request("POST", api_path("v1", "configmaps", "default"), manifest("ConfigMap", "extra"))
    rehearsal = compare_one_run(
        plane, tmp_path_factory.mktemp("new"), major, chart, flags, "upgrade --install"
    )
    assert rehearsal.fails
    lost = [step.id.name for step in rehearsal.steps if step.action is Action.DELETE]
    assert lost == ["extra"] * extra_exists


def _is_known(flag, major, command):
    return not (major == 3 and flag in HELM_4_FLAGS) and (
        "upgrade" in command or flag not in ("--cleanup-on-fail", "--history-max=1")
    )


def compare_one_run(plane, folder, major, chart, flags, command):
    text = "\n---\n".join(f"# An object\n{json.dumps(body)}" for body in chart)
    (folder / "input.yaml").write_text(text)
    (folder / "chart").mkdir()
    real_apply.write_chart(folder / "chart", [text])
    settings = {name: value for flag in flags for name, value in FLAGS[flag].items()}
    options = ApplyOptions(f"helm{major}", release=RELEASE.name, helm_command=command, **settings)
    state = StateOptions(dump(plane, folder), assume_complete=True, kube_version=(1, 34))
    rehearsal = rehearse_target(Target(InputOptions((str(folder / "input.yaml"),)), options, state))

    done = plane.run(helm_program(major), *command.split(), RELEASE.name, folder / "chart", *flags)

    fails = bool(rehearsal.refusals) or any(step.action is Action.REJECT for step in rehearsal.steps)
    assert fails == bool(done.returncode), done.stderr
    real = read_state(dump(plane, folder), assume_complete=True)
    assert revisions(rehearsal.after) == revisions(real), done.stderr
    assert list(changes(contents(real), contents(rehearsal.after))) == [], done.stderr
    return rehearsal


def dump(plane, folder):
    items = [plane.request("GET", f"{CRDS}/{BACKUP_CRD['metadata']['name']}")[1]]
    for kind, (api_version, plural) in PLURALS.items():
        listed = plane.request("GET", api_path(api_version, plural, "default"))[1]["items"]
        items += [{"apiVersion": api_version, "kind": kind, **item} for item in listed]
    write_dump(items, folder / "dump.json")
    return str(folder / "dump.json")


def revisions(state):
    records = history_of(RELEASE, state).readable
    return [(record.revision, record.status) for record in records], [r.server_side for r in records[-1:]]


def contents(state):
    bodies = (body for objects in state.kinds.values() for body in objects.values())
    return {str(id_of(body)): comparable(body) for body in bodies if body["kind"] != "Secret"}


def comparable(body):
    content = content_of(body)
    return {**content, "metadata": without(content["metadata"], "uid", "creationTimestamp")}
