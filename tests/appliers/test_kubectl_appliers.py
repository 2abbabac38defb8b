"""What the two kubectl appliers do where a real server cannot show it: flags, partial states, odd input."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.appliers.common.label_query import parse_label_query
from kube_rehearse.engine.registry import builtin_rules
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import LAST_APPLIED
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Unknown, with_value, without
from kube_rehearse.server.merge import last_applied
from tests.support.kubectl_replay import applied, state_of
from tests.support.merge_strategies import KINDS, WIDGET_CRD, manifests

SERVER_SIDE = {"applier": "server-side"}
RULES = builtin_rules()


def config_map(name="settings", data=None, **metadata):
    metadata = {"name": name, "namespace": "default", **metadata}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data or {"mode": "fast"}}


def actions(rehearsal):
    return [step.action for step in rehearsal.steps]


def as_plain_dump(rehearsal):
    stored = rehearsal.steps[0].after
    return state_of({**stored, "metadata": without(stored["metadata"], "managedFields")})


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"prune": True}, "needs -l or --all"),
        ({"prune": True, "prune_all": True, "force": True}, "--force cannot be used with --prune"),
        ({"prune": True, "prune_all": True, **SERVER_SIDE}, "--prune cannot"),
        ({"prune_all": True, "selector": "a"}, "--all cannot"),
        ({"force_conflicts": True}, "only works with --server-side"),
        ({"force": True, **SERVER_SIDE}, "--force cannot"),
        ({"selector": "a=(b"}, "cannot read"),
        ({"selector": "app=other"}, "no object of the input matches"),
        ({"prune": True, "prune_all": True, "prune_allowlist": ("Secret",)}, "GROUP/VERSION/KIND"),
        ({"prune": True, "prune_all": True, "prune_allowlist": ("core/v1/Secrets",)}, "does not serve"),
    ],
)
def test_flags_that_kubectl_refuses(options, says):
    with pytest.raises(CannotRunError, match=says):
        applied(state_of(), config_map(), **options)


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("app=web,tier", True),
        ("app == web, !tier", False),
        ("app in (db, web),zone!=a", True),
        ("app notin (web)", False),
    ],
)
def test_label_queries(query, matches):
    assert selects(parse_label_query(query), {"app": "web", "tier": "front"}) is matches


def test_kubectl_refuses_another_namespace_and_a_generated_name_and_goes_on():
    generated = {**config_map(), "metadata": {"generateName": "job-"}}
    rehearsal = applied(
        state_of(), config_map(namespace="shop"), generated, config_map(), namespace="default"
    )
    assert actions(rehearsal) == [Action.REJECT, Action.REJECT, Action.CREATE]
    assert [step.refusals[0].path[-1] for step in rehearsal.steps[:2]] == ["namespace", "generateName"]


def test_an_error_cancels_pruning_and_an_allowlist_narrows_it():
    state = applied(state_of(), config_map(), config_map("old")).after
    pruning = {"prune": True, "prune_all": True}
    assert actions(applied(state, config_map(), **pruning))[1:] == [Action.DELETE]
    assert actions(applied(state, config_map("Bad_Name"), **pruning)) == [Action.REJECT]
    assert len(applied(state, config_map(), **pruning, prune_allowlist=("core/v1/Secret",)).steps) == 1


def test_pruning_against_a_partial_dump_says_that_it_cannot_tell():
    rehearsal = applied(state_of(complete=False), config_map(), prune=True, prune_all=True)
    assert any("--prune" in what for what in rehearsal.unchecked)


def test_a_masked_secret_is_unknown_but_loses_a_dropped_key():
    secret = {**config_map(data={"a": "YQ==", "b": "Yg=="}), "kind": "Secret"}
    masked = {**secret, "type": "Opaque", "data": dict.fromkeys("ab", Unknown("(masked)"))}
    live = with_value(masked, last_applied.PATH, Unknown(json.dumps(masked)))
    assert actions(applied(state_of(live), secret)) == [Action.UNKNOWN]
    assert actions(applied(state_of(live), secret, overwrite=False)) == [Action.UNKNOWN]
    (step,) = applied(state_of(live), {**secret, "data": {"a": "YQ=="}}).steps
    assert (step.action, list(step.after["data"])) == (Action.UPDATE, ["a"])


def test_a_masked_value_of_another_manager_is_only_a_possible_conflict():
    secret = {**config_map(data={"a": "YQ=="}), "kind": "Secret"}
    stored = applied(state_of(), secret, field_manager="other", **SERVER_SIDE).steps[0].after
    (step,) = applied(state_of({**stored, "data": {"a": Unknown("(masked)")}}), secret, **SERVER_SIDE).steps
    assert (step.action, step.refusals[0].force) == (Action.UNKNOWN, Force.POSSIBLE)


def test_a_dump_without_managed_fields_leaves_conflicts_unknown():
    state = as_plain_dump(applied(state_of(), config_map(), **SERVER_SIDE))
    rehearsal = applied(state, config_map(data={"mode": "safe"}), **SERVER_SIDE)
    assert actions(rehearsal) == [Action.UNKNOWN]
    assert any("--show-managed-fields" in what for what in rehearsal.unchecked)
    assert [problem.severity for problem in RULES["field-conflict"].check(rehearsal)] == ["note"]


def test_last_applied_stands_in_for_managed_fields_that_a_dump_lacks():
    state = as_plain_dump(applied(state_of(), config_map(data={"mode": "fast", "old": "x"})))
    (step,) = applied(state, config_map(data={"mode": "safe"}), **SERVER_SIDE).steps
    assert (step.action, step.after["data"]) == (Action.UPDATE, {"mode": "safe"})


def test_an_object_that_truly_has_no_managers_belongs_to_before_first_apply():
    (step,) = applied(
        state_of(config_map(), basis=Basis.LIVE), config_map(data={"mode": "safe"}), **SERVER_SIDE
    ).steps
    assert [(refusal.reason, refusal.party) for refusal in step.refusals] == [
        (Reason.CONFLICT, "before-first-apply")
    ]


def test_an_autoscaler_field_is_owned_across_api_versions():
    target = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 3,
    }
    old = {"apiVersion": "autoscaling/v1", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}}
    cpu = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}
    new = {
        **old,
        "apiVersion": "autoscaling/v2",
        "spec": {**target, "metrics": [{"type": "Resource", "resource": cpu}]},
    }
    state = applied(
        state_of(),
        {**old, "spec": {**target, "targetCPUUtilizationPercentage": 50}},
        field_manager="other",
        **SERVER_SIDE,
    ).after
    (step,) = applied(state, new, **SERVER_SIDE).steps
    assert [(refusal.path, refusal.party) for refusal in step.refusals] == [(("spec", "metrics"), "other")]


def test_a_last_applied_that_is_not_json_fails_the_patch():
    live = config_map(annotations={LAST_APPLIED: "{"})
    assert applied(state_of(live), config_map()).steps[0].refusals[0].path == last_applied.PATH


junk = st.sampled_from(
    [None, True, 7, "x", Unknown("?"), [], [None], [[1]], [{}], {}, {"$patch": "x"}, {"$retainKeys": 1}]
)


@st.composite
def damaged(draw, value):
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 4)) == 4:
        return draw(junk)
    part = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[part] = draw(damaged(value[part]))
    return copy


@settings(max_examples=80)
@given(
    st.data(),
    st.sampled_from(KINDS),
    st.sampled_from([{}, {"overwrite": False}, {"force": True}, SERVER_SIDE]),
)
def test_a_wrong_shape_in_the_manifest_or_the_state_never_crashes(data, kind, options):
    def named(body):
        identity = {"apiVersion": kind[0], "kind": kind[1]}
        metadata = body.get("metadata") if isinstance(body, dict) else None
        metadata = {**(metadata if isinstance(metadata, dict) else {}), "name": "web", "namespace": "default"}
        return {**(body if isinstance(body, dict) else {}), **identity, "metadata": metadata}

    first, second = (named(data.draw(manifests(*kind))) for _ in range(2))
    stored = applied(state_of(WIDGET_CRD), first).steps[0].after or first
    if data.draw(st.booleans()):
        stored = named(data.draw(damaged(stored)))
    else:
        second = named(data.draw(damaged(second)))
    rehearsal = applied(state_of(WIDGET_CRD, stored), second, **options)
    assert len(rehearsal.steps) == 1
    for rule in RULES.values():
        if rule.check.__module__.startswith("kube_rehearse_rules.merging"):
            assert all(problem.remedy for problem in rule.check(rehearsal))
