import pytest

from kube_rehearse.model.objects import LAST_APPLIED, annotations_of, id_of, labels_of
from kube_rehearse.model.values import Placeholder, Unknown, with_value
from tests.support.gitops import (
    cluster,
    config,
    deployment,
    namespace,
    plan,
    reasons,
    run,
    stored,
    thing,
    widget,
    widget_crd,
    widget_webhook,
)


def mark(key, value):
    return {f"kustomize.toolkit.fluxcd.io/{key}": value}


def kustomization(name="shop", **spec):
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, namespace="flux-system", spec=spec)


def reconcile(bodies, state=None, settings=None, **flags):
    return run("flux", bodies, state, settings, **flags)


def again(before, after, settings=None):
    return reconcile(after, reconcile(before, None, settings).after, settings)


def test_definitions_and_classes_come_first_and_webhooks_last():
    fast = thing("storage.k8s.io/v1", "StorageClass", "fast", None, None, provisioner="example.com/disk")
    rehearsal = reconcile([*widget_webhook(), widget("w"), fast, namespace("shop"), widget_crd()])
    names = ["widgets.example.com", "shop", "fast", "guard-service", "guard-pods", "w", "guard"]
    assert plan(rehearsal) == [f"create {name}" for name in names]
    assert [step.stage for step in rehearsal.steps[1:4]] == ["definitions", "classes", "resources"]


def test_one_refusal_blocks_its_whole_stage_and_the_pruning():
    after = [namespace("shop"), config("a"), config("z_")]
    rehearsal = again([config("old")], after, kustomization(prune=True))
    assert plan(rehearsal) == ["create shop", "skip a", "reject z_", "skip old"]
    assert [key.name for key in rehearsal.after.of_kind(("", "ConfigMap"))] == ["old"]


def test_a_backend_in_the_same_stage_never_comes_to_the_dry_runs_help():
    configuration, *backend = widget_webhook()
    rehearsal = again([widget_crd(), configuration], [widget_crd(), configuration, *backend, widget("w")])
    assert plan(rehearsal)[1:4] == ["skip guard-service", "skip guard-pods", "reject w"]


def test_a_duplicate_fails_the_build_even_if_identical():
    rehearsal = reconcile([namespace("shop"), config("c"), config("c")])
    assert plan(rehearsal) == ["skip shop", "skip c", "reject c"]
    assert reasons(rehearsal) == [("DUPLICATE", "CERTAIN")]


@pytest.mark.parametrize(("marks", "keys"), [(None, {"a"}), (mark("ssa", "Merge"), {"a", "b"})])
@pytest.mark.parametrize("applier", ["kubectl", "server-side"])
def test_kubectls_fields_are_erased_unless_merging(applier, marks, keys):
    live = stored(
        reconcile([config("c", marks, a="3")], run(applier, [config("c", a="1", b="2")]).after), "c"
    )
    assert set(live["data"]) == keys
    assert live["data"]["a"] == "3"
    assert (LAST_APPLIED in annotations_of(live)) == bool(marks and applier == "kubectl")


def test_another_managers_fields_are_taken_if_set_and_otherwise_kept():
    state = run("server-side", [config("c", a="1", b="2")], field_manager="operator").after
    assert stored(reconcile([config("c", a="3")], state), "c")["data"] == {"a": "3", "b": "2"}


@pytest.mark.parametrize(
    ("marks", "first"),
    [
        (mark("ssa", "ignore"), "skip"),
        (mark("reconcile", "disabled"), "skip"),
        (mark("ssa", "IfNotPresent"), "create"),
    ],
)
def test_markers_that_skip_an_object(marks, first):
    assert plan(reconcile([deployment("web", marks)])) == [f"{first} web"]
    assert plan(again([deployment("web")], [deployment("web", marks, app="new")])) == ["skip web"]


@pytest.mark.parametrize(("marks", "force"), [(None, True), (mark("force", "Enabled"), False)])
def test_force_recreates(marks, force):
    (step,) = again(
        [deployment("web")], [deployment("web", marks, app="new")], kustomization(force=force)
    ).steps
    assert (step.action, step.restarts, step.recreated_after[0].reason.name) == ("update", True, "IMMUTABLE")


def test_force_deletes_without_replacement_when_the_stage_fails():
    before = [deployment("a"), deployment("b"), deployment("c")]
    after = [deployment("a", app="new"), deployment("b", replicas=-1), deployment("c", replicas="two")]
    rehearsal = again(before, after, kustomization(force=True))
    assert plan(rehearsal) == ["delete a", "reject b", "reject c"]
    assert [key.name for key in rehearsal.after.of_kind(("apps", "Deployment"))] == ["c"]


def test_force_deletes_nothing_in_a_stage_that_is_never_reached():
    rehearsal = again(
        [deployment("a")], [namespace("A"), deployment("a", app="new")], kustomization(force=True)
    )
    assert plan(rehearsal) == ["reject A", "skip a"]
    assert not rehearsal.steps[1].recreated_after


def test_unknown_fields_are_dropped_from_built_in_kinds_but_not_from_roles():
    rehearsal = reconcile([deployment("web", replica=2)])
    assert (plan(rehearsal), reasons(rehearsal)) == (["create web"], [("UNKNOWN_FIELD", "TOLERATED")])
    assert plan(reconcile([thing("rbac.authorization.k8s.io/v1", "Role", "r", rule=[])])) == ["reject r"]


def test_a_key_dropped_from_string_data_is_removed():
    def secret(**values):
        return [thing("v1", "Secret", "s", stringData=values)]

    assert stored(again(secret(a="1", b="2"), secret(a="1")), "s")["data"] == {"a": "MQ=="}


def test_there_is_no_default_namespace():
    bodies = [config("c", namespace=None)]
    assert reasons(reconcile(bodies, None, kustomization())) == [("SYNC_REFUSED", "CERTAIN")]
    assert plan(reconcile(bodies, None, kustomization(targetNamespace="default"))) == ["create c"]
    assert plan(reconcile(bodies)) == ["create c"]


def test_a_dependency_may_bring_a_kind_or_a_namespace():
    bodies = [widget("w"), config("c", namespace="shop")]
    assert plan(reconcile(bodies, None, kustomization())) == ["reject c", "reject w"]
    assert plan(reconcile(bodies, None, kustomization(dependsOn=[{"name": "base"}]))) == [
        "unknown c",
        "unknown w",
    ]


def test_common_metadata_and_ownership_reach_the_object_and_not_its_pods():
    live = stored(
        reconcile([deployment("web")], None, kustomization(commonMetadata={"labels": {"a": "b"}})), "web"
    )
    assert labels_of(live) == {"a": "b", **mark("name", "shop"), **mark("namespace", "flux-system")}
    assert labels_of(live["spec"]["template"]) == {"app": "web"}


def test_pruning_is_last_in_reverse_order_and_heeds_markers():
    before = [namespace("old"), config("kept"), config("safe", mark("prune", "disabled")), deployment("web")]
    rehearsal = again(before, [config("kept")], kustomization(prune=True))
    assert plan(rehearsal) == ["unchanged kept", "delete web", "skip safe", "delete old"]
    assert "delete web" not in plan(again(before, [config("kept")], kustomization(prune=False)))


def test_only_what_flux_itself_applied_is_pruned():
    settings = kustomization(prune=True)
    state = reconcile([config("kept"), config("old"), config("forgotten")], None, settings).after
    copy = with_value(
        config("copy"), ("metadata", "labels"), mark("name", "shop") | mark("namespace", "flux-system")
    )
    state = run("kubectl", [copy], state).after
    assert plan(reconcile([config("kept")], state, settings))[1:] == ["delete old", "delete forgotten"]
    inventory = {"entries": [{"id": "default_old__ConfigMap", "v": "v1"}]}
    state.put(id_of(settings), {**settings, "status": {"inventory": inventory}})
    assert plan(reconcile([config("kept")], state, settings))[1:] == ["delete old"]


def test_another_kustomizations_object_is_taken_with_a_warning():
    state = reconcile([config("c")], None, kustomization("other")).after
    assert reasons(reconcile([config("c")], state, kustomization())) == [("SHARED", "TOLERATED")]
    assert plan(reconcile([config("c")], state)) == ["unchanged c"]


def test_ignored_paths_keep_their_live_value():
    settings = kustomization(ignore=[{"paths": ["/spec/replicas"], "target": {"name": "a"}}])
    before, after = ([deployment(name, replicas=count) for name in "ab"] for count in (1, 2))
    assert plan(again(before, after, settings)) == ["unchanged a", "update b"]


def test_variables_come_from_the_cluster_but_a_secrets_stay_unseen():
    sources = [{"kind": "ConfigMap", "name": "vars"}, {"kind": "Secret", "name": "keys"}]
    settings = kustomization(postBuild={"substitute": {"A": "inline"}, "substituteFrom": sources})
    state = cluster(
        config("vars", None, "flux-system", A="listed", B="listed"),
        thing("v1", "Secret", "keys", None, "flux-system", data={"C": "aHVudGVyMg=="}),
    )
    bodies = [
        config("c", a="${A}", b="${B}", c="${C}"),
        config("raw", mark("substitute", "disabled"), a="${A}"),
    ]
    rehearsal = reconcile(bodies, state, settings)
    assert stored(rehearsal, "c")["data"] == {"a": "inline", "b": "listed", "c": "${C}"}
    assert isinstance(stored(rehearsal, "c")["data"]["c"], Unknown)
    assert stored(rehearsal, "raw")["data"] == {"a": "${A}"}


@pytest.mark.parametrize(("optional", "action"), [(False, "skip"), (True, "create")])
def test_a_missing_source_of_variables_fails_the_build(optional, action):
    settings = kustomization(
        postBuild={"substituteFrom": [{"kind": "Secret", "name": "v", "optional": optional}]}
    )
    assert plan(reconcile([config("c")], None, settings)) == [f"{action} c"]


def test_a_variable_in_the_kustomizations_own_patch_is_for_its_parent_to_fill():
    settings = kustomization(
        postBuild={"substitute": {"A": "a"}}, patches=[{"patch": Placeholder("b: ${B}")}]
    )
    assert reasons(reconcile([config("c", b="${B}")], None, settings)) == []
    assert reasons(reconcile([config("c", c="${C}")], None, settings)) == [("SYNC_REFUSED", "POSSIBLE")]


def test_an_encrypted_secret_needs_decryption():
    value = "ENC[AES256_GCM,data:AA==,type:str]"
    bodies = [thing("v1", "Secret", "s", stringData={"a": value}, sops={"mac": value})]
    assert reasons(reconcile(bodies, None, kustomization())) == [("SYNC_REFUSED", "POSSIBLE")]
    assert plan(reconcile(bodies, None, kustomization(decryption={"provider": "sops"}))) == ["create s"]


@pytest.mark.parametrize("junk", [None, 3, "x", [], [3], [{"paths": [3], "target": 1}], {"labels": 1}])
def test_settings_of_any_type_do_not_crash(junk):
    spec = dict.fromkeys(("force", "prune", "ignore", "commonMetadata", "dependsOn"), junk)
    settings = kustomization(**spec, postBuild={"substitute": junk, "substituteFrom": junk})
    assert len(again([config("c")], [config("c", a="${A}")], settings).steps) == 1


def test_a_kept_object_is_told_apart_from_a_prune_that_is_only_put_off():
    before = [config("old"), config("safe", mark("prune", "disabled"))]
    steps = again(before, [config("Bad")], kustomization(prune=True)).steps[1:]
    assert [(step.id.name, step.action, step.stage) for step in steps] == [
        ("safe", "skip", ""),
        ("old", "skip", "prune"),
    ]


def test_a_generated_name_fails_the_build():
    nameless = {**config("c"), "metadata": {"generateName": "c-"}}
    rehearsal = reconcile([namespace("shop"), nameless])
    assert (plan(rehearsal)[0], reasons(rehearsal)) == ("skip shop", [("SYNC_REFUSED", "CERTAIN")])
