"""What the comparison with a real server cannot show: doubts, unknown values, partial states and order."""

import pytest

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Cause, Force
from kube_rehearse.model.state import Basis, Scope
from kube_rehearse.model.values import Placeholder, with_value
from kube_rehearse.server.admission.controller_pods import admit_pod, namespace_may_refuse
from kube_rehearse.server.api import ApiServer
from tests.conformance.admission.objects import thing
from tests.conformance.admission.worlds import ADMISSION, RBAC
from tests.support.kubectl_replay import applied, state_of
from tests.support.manifests import config_map, deployment, service, webhook_configuration

DEPLOYER = "system:serviceaccount:default:deployer"


def here(api_version, kind, name, **fields):
    return with_value(thing(api_version, kind, name, **fields), ("metadata", "namespace"), "default")


def namespace(**labels):
    return thing(
        "v1", "Namespace", "default", {f"pod-security.kubernetes.io/{k}": v for k, v in labels.items()}
    )


def pod(container=(), **spec):
    containers = [{"name": "main", "image": "example.com/web:1", **dict(container)}]
    return here("v1", "Pod", "web", spec={"containers": containers, **spec})


def quota(hard, used=None):
    return here(
        "v1", "ResourceQuota", "q", spec={"hard": hard}, **({"status": {"used": used}} if used else {})
    )


def policy(expression, *, actions=("Deny",), binding=(), **spec):
    rule = {key: ["*"] for key in ("apiGroups", "apiVersions", "operations", "resources")}
    spec = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": expression}],
        **spec,
    }
    bound = {"policyName": "p", "validationActions": list(actions), **dict(binding)}
    kind = "ValidatingAdmissionPolicy"
    return thing(ADMISSION, kind, "p", spec=spec), thing(ADMISSION, f"{kind}Binding", "p", spec=bound)


def verdict(rehearsal):
    """Of the last write: the force of its refusals, else whether anything was left unchecked."""
    forces = {refusal.force for refusal in rehearsal.steps[-1].refusals}
    return (
        forces.pop() if len(forces) == 1 else forces or ("unchecked" if rehearsal.unchecked else "admitted")
    )


@pytest.mark.cel
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("object.spec.replicas > 1", Force.CERTAIN),
        ("object.spec.template.spec.containers.all(c, c.name == 'main')", "admitted"),
        ("object.spec.template.spec.containers.all(c, c.image.endsWith(':1'))", "unchecked"),
        ("object.spec == object.spec", "unchecked"),
        ("request.userInfo.username == 'a'", "unchecked"),
        ("request.userInfo.username == 'a' || object.spec.replicas == 1", "admitted"),
        ("has(request.userInfo)", "unchecked"),
        ("authorizer.group('').resource('pods').check('get').allowed()", "unchecked"),
        ("has(object.metadata.uid)", "unchecked"),
        ("namespaceObject.metadata.name == 'a'", "unchecked"),
    ],
)
def test_a_policy_is_unknown_only_where_it_reads_what_is_not_known(expression, expected):
    body = deployment(image=Placeholder("example.com/web:${TAG}"))
    assert verdict(applied(state_of(*policy(expression)), body)) == expected


@pytest.mark.cel
def test_a_policy_bound_to_one_namespace_leaves_the_others_checked():
    elsewhere = {"matchResources": {"namespaceSelector": {"matchLabels": {"stage": "prod"}}}}
    objects = policy("false", binding=elsewhere)
    assert verdict(applied(state_of(namespace(), *objects), config_map())) == "admitted"
    assert verdict(applied(state_of(*objects), config_map())) == "unchecked"


@pytest.mark.cel
def test_a_policy_of_the_same_apply_is_not_yet_in_effect_and_holds_for_the_next():
    first = applied(state_of(), *policy("false"), config_map("a"))
    assert (first.steps[-1].action, verdict(first)) == ("create", Force.TOLERATED)
    assert verdict(applied(first.after, config_map("b"))) == Force.CERTAIN


@pytest.mark.cel
def test_an_assigned_node_port_is_unknown_and_a_stated_one_is_not():
    state = state_of(*policy("object.spec.ports.all(p, p.nodePort > 31000)"))
    for port, expected in (({}, "unchecked"), ({"nodePort": 30001}, Force.CERTAIN)):
        assert verdict(applied(state, service("web", [{"port": 80, **port}], type="NodePort"))) == expected


@pytest.mark.cel
def test_missing_parameters_deny_only_if_they_are_known_to_be_missing():
    reference = {"paramRef": {"name": "limits", "parameterNotFoundAction": "Deny"}}
    objects = policy("true", paramKind={"apiVersion": "v1", "kind": "ConfigMap"}, binding=reference)
    assert verdict(applied(state_of(*objects), deployment())) == Force.CERTAIN
    assert verdict(applied(state_of(*objects, basis=Basis.BASE, complete=False), deployment())) == "unchecked"


@pytest.mark.cel
def test_a_policy_message_never_quotes_a_secret():
    rule, binding = policy("false")
    rule["spec"]["validations"][0]["messageExpression"] = "object.data.key"
    secret = here("v1", "Secret", "s", data={"key": "c2VzYW1l"})
    (refusal,) = applied(state_of(rule, binding), secret).steps[0].refusals
    assert "c2VzYW1l" not in refusal.message


def test_a_quota_is_charged_in_order_and_the_charge_outlasts_the_apply():
    state = state_of(quota({"configmaps": "3"}, used={"configmaps": "1"}))
    first = applied(state, config_map("a"), config_map("b"), config_map("c"))
    assert [step.action for step in first.steps] == ["create", "create", "reject"]
    assert first.steps[2].refusals[0].message == "asks for 1 of configmaps, with 3 used and 3 allowed"
    server = ApiServer(first.after)
    assert verdict(applied(server.state, config_map("c"))) == Force.CERTAIN
    server.delete(first.steps[0].id, "v1")
    assert verdict(applied(server.state, config_map("c"))) == "admitted"


def test_a_restore_gives_back_what_was_charged():
    server = ApiServer(state_of(quota({"configmaps": "2"}, used={"configmaps": "1"})))
    checkpoint, body = server.checkpoint(), config_map("a", namespace="default")
    server.overwrite(id_of(body), body)
    assert verdict(applied(server.state, config_map("b"))) == Force.CERTAIN
    server.restore(checkpoint)
    assert verdict(applied(server.state, config_map("b"))) == "admitted"


@pytest.mark.parametrize(
    ("basis", "hard", "expected"),
    [(Basis.BASE, "1", Force.CERTAIN), (Basis.BASE, "2", "unchecked"), (Basis.OFFLINE, "1", Force.POSSIBLE)],
)
def test_a_quota_with_no_status_is_held_to_what_the_state_shows(basis, hard, expected):
    state = state_of(quota({"secrets": hard}), here("v1", "Secret", "a"), basis=basis, complete=False)
    assert verdict(applied(state, here("v1", "Secret", "b"))) == expected


def test_an_unknown_amount_is_not_charged():
    body = pod({"resources": {"requests": {"cpu": Placeholder("${CPU}")}}})
    assert verdict(applied(state_of(quota({"cpu": "1"}, used={"cpu": "1"})), body)) == "unchecked"


def test_a_mutating_webhook_may_repair_a_pod():
    webhook = webhook_configuration("fixer", kind="Mutating", clientConfig={"url": "https://example.com"})
    body, baseline = pod(hostPID=True), namespace(enforce="baseline")
    assert verdict(applied(state_of(baseline), body)) == Force.CERTAIN
    assert verdict(applied(state_of(baseline, webhook), body)) == Force.POSSIBLE
    assert admit_pod(state_of(baseline, webhook), body, print).mutator == "webhook fixer.example.com"


def test_pod_security_without_the_servers_version_is_certain_only_of_what_every_version_forbids():
    state = state_of(namespace(enforce="baseline"))
    state.version = None
    probed = pod({"readinessProbe": {"tcpSocket": {"host": "a", "port": 80}}})
    assert (verdict(applied(state, probed)), verdict(applied(state, pod(hostPID=True)))) == (
        Force.POSSIBLE,
        Force.CERTAIN,
    )


def test_pod_security_only_warns_of_a_template_and_passes_over_an_unknown_setting():
    assert verdict(applied(state_of(namespace(warn="restricted")), deployment())) == Force.TOLERATED
    assert verdict(applied(state_of(namespace(enforce="restricted")), deployment())) == "admitted"
    hidden = pod({"securityContext": Placeholder("${CONTEXT}")})
    assert verdict(applied(state_of(namespace(enforce="restricted")), hidden)) == "unchecked"


def test_a_controllers_pod_is_refused_when_the_default_limit_is_below_its_request():
    limits = here("v1", "LimitRange", "l", spec={"limits": [{"type": "Container", "default": {"cpu": "1"}}]})
    body = pod({"resources": {"requests": {"cpu": "2"}}})
    where = body["metadata"]["namespace"]
    assert [namespace_may_refuse(state, where) for state in (state_of(), state_of(limits))] == [False, True]
    (refusal,) = admit_pod(state_of(limits), body, print).refusals
    assert refusal.path == ("spec", "containers", 0, "resources", "requests", "cpu")


def test_rights_are_missing_only_where_the_state_holds_every_binding():
    assert verdict(applied(state_of(), config_map(), deployer=DEPLOYER)) == Force.POSSIBLE
    base = state_of(basis=Basis.BASE, complete=False)
    assert verdict(applied(base, config_map(), deployer=DEPLOYER)) == "unchecked"
    subjects, role = [{"kind": "User", "name": DEPLOYER}], {"kind": "ClusterRole", "name": "cluster-admin"}
    admin = thing(RBAC, "ClusterRoleBinding", "b", subjects=subjects, roleRef=role)
    base.put(id_of(admin), admin)
    assert verdict(applied(base, config_map(), deployer=DEPLOYER)) == "admitted"


def test_what_a_cluster_did_not_give_is_named():
    state = state_of()
    state.gaps[Scope("", "ResourceQuota", "default")] = "you lack the right"
    assert list(applied(state, config_map()).unchecked) == [
        "admission by ResourceQuota, as you lack the right"
    ]


def test_a_crd_whose_names_are_taken_is_stored_and_never_served():
    def crd(plural, kind):
        version = {
            "name": "v1",
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": {"type": "object"}},
        }
        names = {"plural": plural, "kind": kind, "shortNames": ["w"]}
        spec = {"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]}
        return thing(
            "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.example.com", spec=spec
        )

    first = applied(state_of(), crd("widgets", "Widget"), crd("wheels", "Wheel"))
    assert [[one.cause for one in step.refusals] for step in first.steps] == [[], [Cause.NAMES_NOT_ACCEPTED]]
    second = applied(
        first.after, thing("example.com/v1", "Widget", "a"), thing("example.com/v1", "Wheel", "a")
    )
    assert {step.id.kind: step.action for step in second.steps} == {"Widget": "create", "Wheel": "reject"}
