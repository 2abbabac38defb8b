import copy
import gzip
import json
from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.cluster.dumps import state_from_dump
from kube_rehearse.cluster.snapshots import read_state, write_state
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import CRD, LAST_APPLIED, ObjectId, Resource, annotations_of, id_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.state import Basis, Scope
from kube_rehearse.model.values import Placeholder, Unknown
from tests.support.live import actions, check, config_map, deployment, named
from tests.support.records import helm_record, tiller_record
from tests.support.tiller import message

FORMAT_1 = Path(__file__).parent / "data" / "format-1.json"
SCHEMA = json.loads(files("kube_rehearse_schemas").joinpath("snapshot.schema.json").read_text())
TAKEN = datetime(2026, 1, 31, 12, tzinfo=UTC)


def state_of(*bodies):
    return replace(state_from_dump(list(bodies), "cluster.json", assume_complete=False), taken_at=TAKEN)


def annotated(body, annotations):
    return {**body, "metadata": {**body["metadata"], "annotations": annotations}}


def secret(value):
    return named("v1", "Secret", "db", "default", stringData={"password": value})


def everywhere(value):
    """A Secret's value in each place where a cluster keeps a copy of it."""
    text, encoded = json.dumps(secret(value)), b64encode(value.encode()).decode()
    copies = {LAST_APPLIED: text, "kapp.k14s.io/original": text, "example.com/hash": encoded}
    wrapper = named("example.com/v1", "Wrapper", "wrapper", spec={"objects": [secret(value)]})
    tiller = tiller_record(manifest=text, values=f"password: {value}", hook=message((4, text)))
    workload = deployment("web", "default")
    workload["spec"]["template"] = annotated(workload["spec"]["template"], {"checksum/secret": encoded})
    return state_of(
        annotated(named("v1", "Secret", "db", "default", data={"password": encoded}, misspelt=value), copies),
        helm_record(manifest=text, config={"password": value}, hooks=[{"manifest": text}]),
        helm_record(2, "failed", as_list_text(secret(value)), kind="ConfigMap"),
        *(annotated(body, {LAST_APPLIED: json.dumps(body)}) for body in (tiller, wrapper, workload)),
    )


def as_list_text(body):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": [body]})


def full_state():
    state = state_of(secret("x"), deployment("web", "default"), helm_record(manifest=json.dumps(secret("x"))))
    state.put(
        ObjectId("", "ConfigMap", "default", "vars"), config_map("vars", "default", Placeholder("${A}"))
    )
    crd = ObjectId(*CRD, None, "widgets.example.com")
    failure = Refusal(Reason.CONVERSION_NOT_READY, ("apiVersion",), "it is down", culprit=crd)
    return replace(
        state,
        version=(1, 34),
        covered={
            Scope("", "ConfigMap", "default"),
            Scope("apps", "Deployment"),
            Scope("", "Namespace", None, "x"),
        },
        gaps={Scope("", "ConfigMap", "other"): "you lack the right"},
        failures={Scope("example.com", "Widget"): failure.only_if("the object may not exist yet")},
        served={
            ("v1", "ConfigMap"): Resource("", "v1", "ConfigMap", "configmaps", True),
            ("v1", "Namespace"): Resource("", "v1", "Namespace", "namespaces", False),
            ("apps/v1", "Deployment"): Resource("apps", "v1", "Deployment", "deployments", True),
        },
        releases_known=True,
    )


@pytest.fixture
def written(tmp_path):
    def write(state, name="snapshot.json", **options):
        write_state(state, tmp_path / name, **options)
        return tmp_path / name

    return write


def test_a_snapshot_keeps_what_is_known_and_what_is_not(written):
    state = full_state()
    path = written(state)
    again = read_state(path)
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    for field in (
        "version",
        "covered",
        "gaps",
        "failures",
        "served",
        "releases_known",
        "taken_at",
        "complete",
    ):
        assert getattr(again, field) == getattr(state, field)
    assert type(again.get(ObjectId("", "ConfigMap", "default", "vars"))["data"]["key"]) is Placeholder
    assert type(again.releases[0].objects[0]["stringData"]["password"]) is Unknown
    assert written(replace(again, label=state.label), "again.json").read_bytes() == path.read_bytes()


def test_any_other_kind_of_unknown_value_stays_unknown(written):
    class Allocated(Unknown):
        pass

    body = config_map("a", "default", Allocated("(allocated)"))
    assert type(read_state(written(state_of(body))).get(id_of(body))["data"]["key"]) is Unknown


def test_a_snapshot_of_format_1_still_opens(tmp_path):
    jsonschema.validate(json.loads(FORMAT_1.read_text()), SCHEMA)
    state = read_state(FORMAT_1)
    assert (state.version, state.taken_at, state.releases[0].status) == ((1, 34), TAKEN, "deployed")
    assert state.failures[Scope("example.com", "Widget")].force is Force.POSSIBLE
    result = check(tmp_path, [config_map("new"), config_map("hidden", "other")], "--snapshot", FORMAT_1)
    assert actions(result) == {"new": "create", "hidden": "unknown"}


def test_the_file_is_the_same_whatever_the_secret(written):
    one, other = written(everywhere("hunter2")), written(everywhere("a longer password"), "other.json")
    assert one.read_text() == other.read_text()


def test_checksums_can_be_kept(written):
    template = read_state(written(everywhere("x"), keep_checksums=True)).get(
        id_of(deployment("web", "default"))
    )
    assert annotations_of(template["spec"]["template"]) == {"checksum/secret": "eA=="}


def test_a_masked_last_applied_still_has_its_keys(written):
    applied = annotations_of(read_state(written(everywhere("x"))).get(id_of(secret("x"))))[LAST_APPLIED]
    assert isinstance(applied, Unknown)
    assert json.loads(applied) == secret("(masked)")


def test_a_reference_to_a_secret_is_left_alone(written):
    gateway = named("example.com/v1", "Gateway", "a", spec={"refs": [{"kind": "Secret", "name": "tls"}]})
    assert read_state(written(state_of(gateway))).get(id_of(gateway)) == gateway


def test_order_and_the_passing_of_time_do_not_show(written):
    def at(moment, order):
        time = f"2026-01-0{moment}T00:00:00Z"
        workload = {**deployment("web", "default"), "status": {"conditions": [{"lastUpdateTime": time}]}}
        entries = [{"manager": manager, "time": time} for manager in "ab"[::order]]
        workload["metadata"].update(resourceVersion=str(moment), managedFields=entries)
        points = [{"addresses": [f"192.0.2.{moment}"], "conditions": {"ready": True}}]
        endpoints = named("discovery.k8s.io/v1", "EndpointSlice", "web", "default", endpoints=points)
        endpoints["metadata"]["labels"] = {
            "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io"
        }
        return state_of(*[workload, endpoints, config_map("a"), config_map("b")][::order])

    one, other = written(at(1, 1), "one.gz").read_bytes(), written(at(2, -1), "other.gz").read_bytes()
    assert one == other
    assert b'"ready": true' in gzip.decompress(one)


def test_a_state_saved_from_a_base_is_still_judged_as_one(written):
    assert read_state(written(replace(full_state(), basis=Basis.BASE))).basis is Basis.BASE
    assert read_state(written(replace(full_state(), basis=Basis.LIVE))).basis is Basis.SNAPSHOT


def test_a_migration_is_rehearsed_step_by_step(tmp_path):
    (tmp_path / "0.json").write_text('{"apiVersion": "v1", "kind": "List", "items": []}')
    generated = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "a-"}}
    first = ("--snapshot", "0.json", "--assume-complete", "--save-state", "1.json")
    assert actions(check(tmp_path, [deployment("web"), generated], *first))["web"] == "create"
    assert actions(check(tmp_path, [deployment("web")], "--snapshot", "1.json")) == {"web": "unchanged"}
    assert actions(check(tmp_path, [deployment("web", app="x")], "--snapshot", "1.json")) == {"web": "reject"}


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "new.json").write_text('{"kind": "RehearseSnapshot", "format": 2}')
    with pytest.raises(CannotRunError, match=r"format 2.*upgrade"):
        read_state(tmp_path / "new.json")


def test_a_snapshot_cut_off_anywhere_is_refused(tmp_path):
    text = FORMAT_1.read_bytes().rstrip()
    for length in range(40, len(text), 97):
        (tmp_path / "cut.json").write_bytes(text[:length])
        with pytest.raises(CannotRunError, match="cut off"):
            read_state(tmp_path / "cut.json")


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*path, key))


WRONG = st.sampled_from([None, True, -1, 1.5, "", "Secret", [], [[]], [None], [["data", -1]], {}, {"a": {}}])


@settings(max_examples=300)
@given(st.data(), WRONG)
def test_a_wrong_value_anywhere_is_refused_or_harmless(tmp_path_factory, data, wrong):
    document = json.loads(FORMAT_1.read_text())
    *path, last = data.draw(st.sampled_from(list(places(document))[1:]))
    parent = document
    for part in path:
        parent = parent[part]
    parent[last] = copy.deepcopy(wrong)
    file = tmp_path_factory.getbasetemp() / "wrong.json"
    file.write_text(json.dumps(document))
    try:
        state = read_state(file)
    except CannotRunError as error:
        assert str(file) in str(error)
    else:
        write_state(state, file)
        assert read_state(file).kinds.keys() == state.kinds.keys()
