"""Whatever is done for speed alone may not change a report, nor the state that an apply leaves.

The shortcuts are found by walking the product's modules. REHEARSE_EXAMPLES=5000 makes it a long search.
"""

import json
import os
import pkgutil
import sys
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import FunctionType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kube_rehearse
import kube_rehearse_rules
import kube_rehearse_schemas
from kube_rehearse.engine.registry import applier_names
from kube_rehearse.manifests.syntax.writing import yaml_document
from kube_rehearse.model.shortcuts import SHORTCUTS
from kube_rehearse.model.steps import Action
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome
from tests.support.cli import rehearse
from tests.support.manifests import deployment, write
from tests.support.programs import kubernetes_program
from tests.support.scenarios import all_scenarios
from tests.support.spoiling import SCENARIOS, contents, spoilt


def product_modules():
    packages = (kube_rehearse, kube_rehearse_rules, kube_rehearse_schemas)
    found = (one.name for top in packages for one in pkgutil.walk_packages(top.__path__, f"{top.__name__}."))
    return [import_module(name) for name in found if not name.endswith("__main__")]


@cache
def bindings():
    """Every place where a module or a class of the product holds a function."""
    holders = product_modules()
    holders += [value for module in holders for value in vars(module).values() if is_class_of(module, value)]
    pairs = ((holder, name, value) for holder in holders for name, value in vars(holder).items())
    return [
        pair for pair in pairs if isinstance(pair[2], FunctionType) or hasattr(type(pair[2]), "cache_info")
    ]


def is_class_of(module, value):
    return isinstance(value, type) and value.__module__ == module.__name__


def exact_form(function):
    """A marked shortcut gives up, and a bounded cache, which remembers by value, is passed by."""
    if function in SHORTCUTS:
        return lambda *_, **__: SHORTCUTS[function]
    return function.__wrapped__ if hasattr(function, "cache_info") and function.cache_info().maxsize else None


@contextmanager
def exact_paths_alone():
    with pytest.MonkeyPatch.context() as patch:
        for holder, name, function in bindings():
            if exact := exact_form(function):
                patch.setattr(holder, name, exact)
        patch.setitem(sys.modules, "jsonschema_rs", None)  # as where it has no build
        yield


def test_every_marked_shortcut_is_switched_off_and_a_wrong_one_is_caught(tmp_path, monkeypatch):
    assert {function for _, _, function in bindings()} >= SHORTCUTS.keys()
    write(tmp_path / "old.json", deployment(container={"name": "Not_A_Name"}))
    arguments = ["-f", "old.json", "--base", "old.json", "--applier", "server-side"]
    assert_same_answer(arguments, tmp_path, tmp_path)
    monkeypatch.setattr(ApiServer, "repeats", lambda *_, **__: Outcome(Action.UNCHANGED))
    with pytest.raises(AssertionError):
        assert_same_answer(arguments, tmp_path, tmp_path)


def answer(arguments, folder, scratch):
    saved = scratch / "saved.json"
    saved.unlink(missing_ok=True)
    result = rehearse(*arguments, "-o", "json", "--diff", "--save-state", saved, cwd=folder)
    state = saved.exists() and {**json.loads(saved.read_text()), "takenAt": None}
    return result, state


def assert_same_answer(arguments, folder, scratch):
    with exact_paths_alone():
        exact = answer(arguments, folder, scratch)
    assert answer(arguments, folder, scratch) == exact


@pytest.mark.parametrize("scenario", all_scenarios(), ids=str)
def test_each_scenario(scenario, tmp_path, monkeypatch):
    if any(scenario.folder.rglob("kustomization.yaml")):
        monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    assert_same_answer(scenario.arguments(scenario.recorded_state), scenario.folder, tmp_path)


@settings(max_examples=int(os.environ.get("REHEARSE_EXAMPLES", 80)))
@given(st.data())
def test_scenarios_mixed_shuffled_and_spoilt(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "fast-paths"
    folder.mkdir(exist_ok=True)
    chosen = data.draw(st.lists(st.integers(0, len(SCENARIOS) - 1), min_size=1, max_size=3))
    bodies = [body for index in chosen for body in contents(index)[0]]
    bodies = data.draw(st.permutations(spoilt(bodies, data) if data.draw(st.booleans()) else bodies))
    for name, half in (("a.yaml", bodies[::2]), ("b.yaml", bodies[1::2])):
        (folder / name).write_text("".join(yaml_document(body) for body in half if isinstance(body, dict)))
    write(folder / "old.json", *contents(chosen[0])[0])
    dump = ["--snapshot", SCENARIOS[chosen[0]].folder / "cluster.json"]
    state = data.draw(
        st.sampled_from([[*dump, "--assume-complete"], dump, ["--offline"], ["--base", "old.json"]])
    )
    applier = data.draw(st.sampled_from(["kubectl", "server-side"] * 4 + applier_names()))
    flags = data.draw(st.sampled_from([[], [], ["--force"], ["--no-overwrite"], ["--force-conflicts"]]))
    arguments = ["-f", "a.yaml", "-f", "b.yaml", *state, "--applier", applier, "--release", "demo", *flags]
    assert_same_answer(arguments, folder, folder)


def pod(name, **spec):
    spec = {"containers": [{"name": "main", "image": "example.com/web:1"}], **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def test_what_is_remembered_of_one_version_or_cluster_does_not_hold_for_another(tmp_path):
    gated = deployment(container={"resources": {"claims": [{"name": "gpu"}]}}, namespace="default")
    once_valid = {"matchExpressions": [{"key": "a", "operator": "In", "values": ["not a label"]}]}
    terms = [{"topologyKey": "zone", "labelSelector": once_valid}]
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    write(tmp_path / "app.json", gated, pod("a", affinity=affinity))
    write(tmp_path / "dump.json", gated)
    for version in ("1.26", "1.34"):
        for state in (["--snapshot", "dump.json"], ["--offline"]):
            assert_same_answer(["-f", "app.json", *state, "--kube-version", version], tmp_path, tmp_path)


def test_an_object_without_managed_fields_is_saved_alike(tmp_path):
    write(tmp_path / "app.json", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})
    assert_same_answer(["-f", "app.json", "--base", "app.json", "--server-side"], tmp_path, tmp_path)
