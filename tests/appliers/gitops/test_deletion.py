"""What the controllers' finalizers delete, and how several applications share one state."""

import pytest

from kube_rehearse.engine.replaying import replay_removal
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import with_value
from tests.appliers.test_argocd import application, options, wave
from tests.appliers.test_flux import kustomization, mark
from tests.support.gitops import config, plan, run, widget_crd

FINALIZER = "resources-finalizer.argocd.argoproj.io"


def removed(applier, bodies, owner):
    return sorted(plan(replay_removal(ApplyOptions(applier), run(applier, bodies, None, owner).after, owner)))


def cascading(body, finalizer=FINALIZER):
    return with_value(body, ("metadata", "finalizers"), [finalizer])


@pytest.mark.parametrize(
    ("spec", "action"),
    [
        ({"prune": True}, "delete"),
        ({"prune": False}, "skip"),
        ({"prune": True, "suspend": True}, "skip"),
        ({"prune": True, "deletionPolicy": "Orphan"}, "skip"),
        ({"prune": False, "deletionPolicy": "Delete"}, "delete"),
        ({"prune": False, "deletionPolicy": "WaitForTermination"}, "delete"),
    ],
)
def test_a_kustomization_takes_its_objects_with_it_as_its_policy_says(spec, action):
    bodies = [config("a"), config("kept", mark("prune", "disabled")), widget_crd()]
    expected = [f"{action} a", f"{action} widgets.example.com", "skip kept"]
    assert removed("flux", bodies, kustomization(**spec)) == sorted(expected)


@pytest.mark.parametrize(
    ("owner", "action"),
    [
        (application(), "skip"),
        (cascading(application()), "delete"),
        (cascading(application(), f"{FINALIZER}/background"), "delete"),
        (cascading(application("Delete=false")), "skip"),
    ],
)
def test_an_application_cascades_only_with_its_finalizer_and_spares_some(owner, action):
    spared = [
        config("b", options("Delete=false")),
        config("c", {"helm.sh/resource-policy": "keep"}),
        widget_crd(),
    ]
    assert removed("argocd", [config("a"), *spared], owner) == [f"{action} a", "skip b", "skip c"]


def test_the_highest_wave_is_deleted_first():
    owner = cascading(application())
    state = run("argocd", [config("a"), config("b", wave(1))], None, owner).after
    assert plan(replay_removal(ApplyOptions("argocd"), state, owner)) == ["delete b", "delete a"]


@pytest.mark.parametrize(
    ("applier", "old", "new"),
    [
        ("flux", kustomization("old", prune=True), kustomization("new")),
        ("argocd", cascading(application(name="old", automated={"prune": True})), application(name="new")),
    ],
)
def test_an_object_that_another_application_has_taken_over_stays(applier, old, new):
    state = run(applier, [config("moved"), config("left")], None, old).after
    state = run(applier, [config("moved")], state, new).after
    assert plan(replay_removal(ApplyOptions(applier), state, old)) == ["delete left"]
    assert plan(run(applier, [config("left")], state, old)) == ["unchanged left"]
