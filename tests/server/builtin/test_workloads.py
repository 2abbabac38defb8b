"""What the model says beyond the server's verdict: the reason, the field, and how sure it is."""

import pytest

from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Placeholder, with_value
from tests.server.builtin.workloads import workload, write

CONTAINER = "spec.template.spec.containers[0]"


def refusals(outcome):
    return [(refusal.reason, format_path(refusal.path)) for refusal in outcome.refusals]


def stored(kind, **parts):
    outcome = write(workload(kind, **parts))
    assert not outcome.refusals
    return outcome.after


def claim(size):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": spec}]}


def test_an_unknown_field_comes_with_the_one_that_was_meant():
    (refusal,) = write(workload("Deployment", container={"imagePullpolicy": "Always"})).refusals
    assert (refusal.reason, refusal.hint) == (Reason.UNKNOWN_FIELD, "imagePullPolicy")


def test_a_wrong_type_is_named_without_its_value():
    outcome = write(workload("Deployment", container={"env": [{"name": "PIN", "value": 1234}]}))
    assert refusals(outcome) == [(Reason.WRONG_TYPE, f"{CONTAINER}.env[0].value")]
    assert outcome.refusals[0].message == "must be a string, not a number"


def test_spelling_out_a_default_is_no_change():
    live = stored("Deployment", container={"resources": {"limits": {"cpu": "500m"}}})
    container = {"resources": {"limits": {"cpu": 0.5}}, "imagePullPolicy": "IfNotPresent", "args": []}
    spelt_out = workload("Deployment", container=container, pod={"hostNetwork": False}, spec={"replicas": 1})
    assert write(spelt_out, live).action is Action.UNCHANGED


def test_a_stateful_set_names_the_guilty_field():
    outcome = write(workload("StatefulSet", spec=claim("2Gi")), stored("StatefulSet", spec=claim("1Gi")))
    assert refusals(outcome) == [
        (Reason.IMMUTABLE, "spec.volumeClaimTemplates[0].spec.resources.requests.storage")
    ]
    assert (outcome.refusals[0].old, outcome.refusals[0].new) == ("1Gi", "2Gi")


def test_a_state_that_lacks_defaults_causes_no_refusal():
    manifest = workload("StatefulSet", spec=claim("1Gi"))
    assert not write(with_value(manifest, ("spec", "replicas"), 2), manifest).refusals


def test_selectors():
    wider = {"selector": {"matchLabels": {"tier": "web"}}}
    assert refusals(write(workload("Deployment", spec=wider), stored("Deployment"))) == [
        (Reason.SELECTOR_MISMATCH, "spec.template.metadata.labels"),
        (Reason.IMMUTABLE, "spec.selector"),
    ]


def test_of_two_rival_fields_the_one_left_over_is_named():
    live = stored("Deployment", container={"livenessProbe": {"tcpSocket": {"port": 80}}})
    both = {"livenessProbe": {"tcpSocket": {"port": 80}, "exec": {"command": ["true"]}}}
    assert refusals(write(workload("Deployment", container=both), live)) == [
        (Reason.INVALID, f"{CONTAINER}.livenessProbe.tcpSocket")
    ]


@pytest.mark.parametrize(("basis", "force"), [(Basis.SNAPSHOT, Force.CERTAIN), (Basis.BASE, Force.POSSIBLE)])
def test_a_job_from_a_base_may_be_gone(basis, force):
    outcome = write(workload("Job", container={"image": "app:2"}), stored("Job"), basis=basis)
    assert refusals(outcome) == [(Reason.IMMUTABLE, f"{CONTAINER}.image")]
    assert outcome.refusals[0].force is force


def test_a_value_that_the_cluster_already_accepts_is_not_refused():
    live = with_value(stored("Deployment"), ("spec", "template", "spec", "hostname"), "Not_Valid")
    assert write(workload("Deployment", spec={"replicas": 2}), live).action is Action.UPDATE
    assert write(workload("Deployment", pod={"hostname": "Nor_This"}), live).action is Action.REJECT


def test_a_gated_field_is_dropped_unless_the_cluster_shows_that_it_is_on():
    manifest = workload("Deployment", pod={"hostUsers": False})
    assert "hostUsers" not in write(manifest, version=(1, 30)).after["spec"]["template"]["spec"]
    assert (
        write(manifest, stored("Deployment", pod={"hostUsers": False}), version=(1, 30)).action
        is Action.UNCHANGED
    )


def test_a_pod_needs_its_service_account():
    pod = workload("Pod", pod={"serviceAccountName": "runner"})
    account = {
        "apiVersion": "v1",
        "kind": "ServiceAccount",
        "metadata": {"name": "runner", "namespace": "default"},
    }
    assert refusals(write(pod)) == [(Reason.INVALID, "spec.serviceAccountName")]
    assert not write(pod, others=[account]).refusals
    assert not write(pod, basis=Basis.BASE).refusals


def test_a_placeholder_may_name_a_volume():
    mount = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    assert not write(
        workload("Deployment", container=mount, pod={"volumes": [{"name": Placeholder("${NAME}")}]})
    ).refusals
    assert write(
        workload("Deployment", container=mount, pod={"volumes": [{"name": Placeholder("x-${N}")}]})
    ).refusals
