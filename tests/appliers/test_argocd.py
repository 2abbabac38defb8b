import pytest

from kube_rehearse.model.objects import annotations_of, labels_of
from kube_rehearse.model.values import with_value
from tests.support.gitops import (
    cluster,
    config,
    deployment,
    job,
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

TRACKING_ID = "argocd.argoproj.io/tracking-id"


def wave(number):
    return {"argocd.argoproj.io/sync-wave": str(number)}


def hook(phase, policy=""):
    return {"argocd.argoproj.io/hook": phase, "argocd.argoproj.io/hook-delete-policy": policy}


def options(text):
    return {"argocd.argoproj.io/sync-options": text}


def application(*sync_options, name="shop", ignore=(), into="default", **policy):
    spec = {
        "destination": {"namespace": into},
        "syncPolicy": {"syncOptions": list(sync_options), **policy},
        "ignoreDifferences": list(ignore),
    }
    return thing("argoproj.io/v1alpha1", "Application", name, namespace="argocd", spec=spec)


def sync(bodies, state=None, app=None, **flags):
    return run("argocd", bodies, state, app, **flags)


def resync(before, after, app=None, **flags):
    return sync(after, sync(before, None, app).after, app, **flags)


def test_order_is_phase_wave_kind_name():
    bodies = [
        job("post", hook("PostSync")),
        config("late", wave(2)),
        deployment("a"),
        config("z"),
        config("y"),
        config("early", {"helm.sh/hook-weight": "-1"}),
        job("pre", {"helm.sh/hook": "pre-install,pre-upgrade", **wave(9)}),
    ]
    assert [step.id.name for step in sync(bodies).steps] == ["pre", "early", "y", "z", "a", "late", "post"]


def test_a_namespace_and_a_crd_move_ahead_of_their_first_user():
    bodies = [
        namespace("shop", wave(5)),
        widget_crd(wave(5)),
        widget("w"),
        config("c", hook("PreSync"), "shop"),
    ]
    rehearsal = sync(bodies)
    assert plan(rehearsal) == ["create shop", "create c", "create widgets.example.com", "create w"]
    assert [step.stage for step in rehearsal.steps] == ["PreSync wave 0"] * 2 + ["wave 0"] * 2


def test_a_failed_wave_is_finished_and_later_problems_still_show():
    bodies = [config("Bad"), config("same"), config("next", wave(1)), config("Worse", wave(1))]
    rehearsal = sync([*bodies, job("alert", hook("SyncFail"))])
    assert plan(rehearsal) == ["reject Bad", "create same", "reject Worse", "skip next", "create alert"]
    assert {key.name for key in rehearsal.after.of_kind(("", "ConfigMap"))} == {"same"}


def test_what_only_follows_from_an_earlier_refusal_is_not_reported():
    broken = with_value(namespace("shop"), ("metadata", "labels"), {"a": "not valid"})
    assert plan(sync([broken, config("c", wave(1), "shop")])) == ["reject shop", "skip c"]


def test_an_unknown_kind_stops_the_sync_before_it_starts():
    assert plan(sync([config("c"), widget("w", wave(1))])) == ["skip c", "reject w"]


def test_skip_dry_run_leaves_room_for_an_operator_to_install_the_kind():
    lenient = widget("w", wave(1) | options("SkipDryRunOnMissingResource=true"))
    assert plan(sync([deployment("operator"), lenient])) == ["create operator", "unknown w"]
    assert plan(sync([lenient])) == ["reject w"]


def test_only_the_last_duplicate_is_applied():
    rehearsal = sync([config("c", a="1"), config("c", namespace=None, a="2")])
    assert plan(rehearsal) == ["skip c", "create c"]
    assert stored(rehearsal, "c")["data"] == {"a": "2"}


def test_an_unknown_field_only_warns_until_the_apply_is_server_side():
    body = deployment("web", replica=2)
    assert reasons(sync([body])) == [("UNKNOWN_FIELD", "TOLERATED")]
    assert plan(sync([body], None, application("ServerSideApply=true"))) == ["reject web"]


@pytest.mark.parametrize(
    ("policy", "action"), [("", "create"), ("HookSucceeded", "create"), ("HookFailed", "reject")]
)
def test_a_changed_hook_job_needs_its_old_one_gone(policy, action):
    marks = hook("PreSync", policy)
    assert plan(resync([job("j", marks)], [job("j", marks, "i:2")])) == [f"{action} j"]


def test_deleting_a_hook_that_holds_data_is_part_of_the_plan():
    bodies = [namespace("shop", hook("PreSync"))]
    assert plan(resync(bodies, bodies)) == ["delete shop", "create shop"]


def test_only_hooks_may_have_a_generated_name():
    def nameless(prefix, marks):
        return {**job("j"), "metadata": {"generateName": prefix, "annotations": marks}}

    bodies = [nameless("j-", hook("Sync")), nameless("j" * 50, hook("Sync"))]
    assert [step.action for step in sync(bodies).steps] == ["create", "reject"]
    assert [step.action for step in sync([nameless("j-", {})]).steps] == ["reject"]
    created = sync([nameless("j-", {})], None, application("Replace=true"))
    assert [step.action for step in created.steps] == ["create"]


@pytest.mark.parametrize(
    "marks", [hook("Skip"), hook("PostDelete"), {"helm.sh/hook": "test"}, hook("SyncFail")]
)
def test_hooks_that_a_good_sync_does_not_run(marks):
    assert plan(sync([job("j", marks)])) == ["skip j"]


@pytest.mark.parametrize(
    ("text", "action", "recreated"),
    [
        ("", "reject", False),
        ("Replace=true", "reject", False),
        ("Force=true", "update", True),
        ("Force=true, Replace=true", "update", True),
        ("Force=true,ServerSideApply=true", "reject", False),
    ],
)
def test_what_gets_past_an_immutable_field(text, action, recreated):
    (step,) = resync([deployment("web")], [deployment("web", options(text), app="new")]).steps
    assert (step.action, bool(step.recreated_after), step.restarts) == (action, recreated, recreated)


def test_replace_with_force_recreates_what_has_not_changed_unless_it_is_not_sent():
    bodies = [deployment("web", options("Force=true,Replace=true"))]
    assert resync(bodies, bodies).steps[0].restarts
    assert plan(resync(bodies, bodies, application("ApplyOutOfSyncOnly=true"))) == ["unchanged web"]


def test_auth_reconcile_recreates_a_binding_but_not_under_server_side_apply():
    def binding(role):
        reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role}
        return [thing("rbac.authorization.k8s.io/v1", "RoleBinding", "b", roleRef=reference)]

    assert resync(binding("old"), binding("new")).steps[0].recreated_after
    assert plan(resync(binding("old"), binding("new"), application("ServerSideApply=true"))) == ["reject b"]


@pytest.mark.parametrize(("option", "keys"), [("", {"a"}), ("ClientSideApplyMigration=false", {"a", "b"})])
def test_server_side_apply_takes_over_from_kubectl(option, keys):
    state = run("kubectl", [config("c", a="1", b="2")]).after
    rehearsal = sync([config("c", a="3")], state, application("ServerSideApply=true", option))
    assert set(stored(rehearsal, "c")["data"]) == keys


def test_the_destination_namespace_is_filled_in_and_created_on_request():
    bodies = [config("c", namespace=None)]
    assert reasons(sync(bodies, None, application(into="shop"))) == [("NAMESPACE_MISSING", "CERTAIN")]
    app = application("CreateNamespace=true", into="shop", managedNamespaceMetadata={"labels": {"a": "b"}})
    rehearsal = sync(bodies, None, app)
    assert plan(rehearsal) == ["create shop", "create c"]
    assert labels_of(stored(rehearsal, "shop"))["a"] == "b"
    assert annotations_of(stored(rehearsal, "c"))[TRACKING_ID] == "shop:/ConfigMap:shop/c"


@pytest.mark.parametrize(
    "entry",
    [
        {"jsonPointers": ["/spec/replicas"]},
        {"jqPathExpressions": [".spec.replicas"]},
        {"managedFieldsManagers": ["scaler"]},
    ],
)
def test_ignored_differences_change_the_sync_only_when_respected(entry):
    ignore = [{"group": "apps", "kind": "*", **entry}]
    bodies = [deployment("web", replicas=1)]
    state = sync(bodies, None, application()).after
    scale = thing("apps/v1", "Deployment", "web", spec={"replicas": 5})
    state = run("server-side", [scale], state, field_manager="scaler", force_conflicts=True).after
    assert plan(sync(bodies, state, application(ignore=ignore))) == ["update web"]
    respectful = application("RespectIgnoreDifferences=true", ignore=ignore)
    assert plan(sync(bodies, state, respectful)) == ["unchanged web"]


def test_pruning_goes_first_in_its_wave_and_the_waves_are_reversed():
    before = [
        config("kept"),
        config("one"),
        config("two", wave(2)),
        config("last", options("PruneLast=true")),
    ]
    before += [config("safe", options("Prune=false")), job("hook", hook("PreSync")), widget_crd()]
    rehearsal = resync(before, [config("kept")], application(automated={"prune": True}))
    assert plan(rehearsal) == ["delete two", "unchanged kept", "delete one", "skip safe", "delete last"]


def test_nothing_is_pruned_unless_asked_and_the_name_can_be_read_off_the_cluster():
    state = sync([config("kept"), config("old")], None, application()).after
    assert plan(sync([config("kept")], state)) == ["skip old", "unchanged kept"]
    assert plan(sync([config("kept")], state, prune=True)) == ["delete old", "unchanged kept"]


def test_an_automated_sync_does_not_prune_everything():
    assert plan(resync([config("c")], [], application(automated={"prune": True}))) == ["skip c"]
    assert plan(resync([config("c")], [], application(automated={"prune": True, "allowEmpty": True}))) == [
        "delete c"
    ]


def test_a_copied_or_foreign_annotation_is_not_pruned():
    copied = config("copy", {TRACKING_ID: "shop:/ConfigMap:default/original"})
    foreign = config("foreign", {TRACKING_ID: "other:/ConfigMap:default/foreign"})
    qualified = config("ours", {TRACKING_ID: "argocd_shop:/ConfigMap:default/ours"})
    rehearsal = sync([config("c")], cluster(copied, foreign, qualified), application(), prune=True)
    assert plan(rehearsal) == ["delete ours", "create c"]


def test_tracking_by_label_is_recognised_only_where_argo_cd_has_written():
    def labelled(name):
        return with_value(config(name), ("metadata", "labels"), {"app.kubernetes.io/instance": "shop"})

    state = run("kubectl", [labelled("kept"), labelled("old")], field_manager="argocd-controller").after
    state = run("kubectl", [labelled("bystander")], state).after
    assert plan(sync([config("kept")], state, application(), prune=True)) == ["delete old", "unchanged kept"]


def test_a_shared_resource_stops_the_sync_only_on_request():
    state = sync([config("c")], None, application(name="other")).after
    bodies = [config("c"), config("d")]
    assert reasons(sync(bodies, state, application())) == [("SHARED", "TOLERATED")]
    assert plan(sync(bodies, state, application("FailOnSharedResource=true"))) == ["reject c", "skip d"]


def test_a_webhook_race_is_healed_by_a_wave_or_a_retry():
    bodies = [widget_crd(), *widget_webhook()]
    assert reasons(sync([*bodies, widget("w")])) == [("WEBHOOK_NOT_READY", "POSSIBLE")]
    assert plan(sync([*bodies, widget("w", wave(1))]))[-1] == "create w"
    assert plan(sync([*bodies, widget("w")], None, application(automated={})))[-1] == "create w"
    assert reasons(sync([*bodies, widget("w")], None, application(automated={}, retry={"limit": 0})))


def test_no_retry_helps_when_the_backend_is_in_a_later_wave():
    bodies = [widget_crd(), *widget_webhook(wave(2)), widget("w", wave(1))]
    assert plan(sync(bodies, None, application(automated={})))[-2:] == ["reject w", "skip guard-pods"]


@pytest.mark.parametrize("junk", [None, 3, "x", [], [3], [{"jsonPointers": [3], "kind": "*"}], {"a": []}])
def test_settings_and_metadata_of_any_type_do_not_crash(junk):
    policy = dict.fromkeys(("automated", "retry", "syncOptions", "managedNamespaceMetadata"), junk)
    spec = {"syncPolicy": policy, "destination": junk, "ignoreDifferences": junk, "sources": junk}
    odd = with_value(config("odd"), ("metadata", "annotations"), {"argocd.argoproj.io/sync-wave": junk})
    rehearsal = resync([config("c")], [config("c"), odd], {**application(), "spec": spec})
    assert len(rehearsal.steps) == 2
