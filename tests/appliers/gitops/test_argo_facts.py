"""Argo CD cannot be run here. The expected results are those of the tests and source of argoproj/argo-cd."""

import pytest

from kube_rehearse.appliers.gitops.argo import hooks
from kube_rehearse.engine.replaying import replay
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import with_value
from tests.appliers.test_argocd import application, hook, options, sync, wave
from tests.support.gitops import cluster, config, job, namespace, plan, reasons, stored

ARGO, HELM = "argocd.argoproj.io/hook", "helm.sh/hook"
PRUNING = application(automated={"prune": True, "allowEmpty": True})


@pytest.mark.parametrize(
    ("annotations", "phases"),
    [
        ({ARGO: "PreSync,PostSync"}, ["PreSync", "PostSync"]),
        ({ARGO: "Sync,Sync"}, ["Sync"]),
        ({ARGO: "Skip"}, []),
        ({ARGO: "Garbage"}, []),
        ({ARGO: "Skip,PreSync,PostSync"}, ["PreSync", "PostSync"]),
        ({ARGO: "Sync,Garbage"}, ["Sync"]),
        ({HELM: "pre-install"}, ["PreSync"]),
        ({HELM: "garbage"}, []),
        ({ARGO: "Sync", HELM: "pre-install"}, ["Sync"]),
    ],
)
def test_the_phases_of_a_hook(annotations, phases):
    assert [step.hook for step in sync([job("a", annotations)]).steps if step.action == "create"] == phases


@pytest.mark.parametrize(
    ("annotations", "policy"),
    [
        ({}, "BeforeHookCreation"),
        ({f"{ARGO}-delete-policy": "garbage"}, "BeforeHookCreation"),
        ({f"{ARGO}-delete-policy": "HookFailed"}, "HookFailed"),
        ({f"{HELM}-delete-policy": "hook-succeeded"}, "HookSucceeded"),
    ],
)
def test_delete_policies(annotations, policy):
    assert hooks.delete_policies(job("a", annotations)) == {policy}


def test_helms_weight_is_a_wave():
    assert hooks.wave_of(job("a", {f"{HELM}-weight": "1"})) == 1


def test_each_namespace_moves_into_the_phase_of_the_hook_that_needs_it():
    jobs = [
        with_value(job(f"hook{n}", hook("PreSync")), ("metadata", "namespace"), f"space{n}") for n in (1, 2)
    ]
    steps = sync([*jobs, namespace("space1", wave(1)), namespace("space2", wave(2))]).steps
    assert [step.id.name for step in steps] == ["space1", "hook1", "space2", "hook2"]
    assert {step.stage for step in steps} == {"PreSync wave 0"}


@pytest.mark.parametrize(
    ("kept", "last", "waves"),
    [
        ("", "", {"a": 4, "b": 3, "c": 2, "d": 1, "e": 0}),
        ("ac", "", {"b": 4, "d": 3, "e": 1}),
        ("a", "c", {"b": 4, "c": 5, "d": 2, "e": 1}),
    ],
)
def test_the_waves_of_pruned_objects_are_mirrored(kept, last, waves):
    bodies = {
        name: config(name, wave(number) | (options("PruneLast=true") if name in last else {}))
        for number, name in enumerate("abcde")
    }
    rehearsal = sync([bodies[name] for name in kept], sync(bodies.values(), None, PRUNING).after, PRUNING)
    pruned = {step.id.name: step.why for step in rehearsal.steps if step.action == "delete"}
    assert pruned.keys() == waves.keys()
    assert all(f"in wave {waves[name]}," in why for name, why in pruned.items())


def test_an_object_with_an_owner_is_not_pruned():
    first = sync([config("owned"), config("free")], None, PRUNING)
    owned = with_value(stored(first, "owned"), ("metadata", "ownerReferences"), [{"name": "other"}])
    assert plan(sync([], cluster(owned, stored(first, "free")), PRUNING)) == ["delete free"]


def test_nothing_is_pruned_beside_jsonnet_and_the_report_says_so():
    state = sync([config("made-by-jsonnet")], None, PRUNING).after
    rehearsal = replay(Input(skipped={"a.jsonnet": ""}), ApplyOptions("argocd"), state, PRUNING)
    assert (plan(rehearsal), [one.location.file for one in rehearsal.omissions]) == ([], ["a.jsonnet"])


def test_with_no_destination_namespace_an_object_must_name_its_own():
    rehearsal = sync([config("named"), config("homeless", namespace=None)], None, application(into=""))
    assert (plan(rehearsal), reasons(rehearsal)) == (
        ["reject homeless", "skip named"],
        [("SYNC_REFUSED", "CERTAIN")],
    )
