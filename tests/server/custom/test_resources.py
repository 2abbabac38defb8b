import sys
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Placeholder, Unknown
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.cel import allowance, programs
from kube_rehearse.server.context import Request
from kube_rehearse.server.custom.correlation import Place
from kube_rehearse.server.custom.definition_checks import WAITS_FOR_CA_BUNDLE
from kube_rehearse.server.custom.keywords import decode_schema
from kube_rehearse.server.custom.pruning import MOST_DEFAULTED
from kube_rehearse.server.custom.values import explain, is_plainly_valid
from tests.support.custom_differential import definition
from tests.support.custom_kinds import FAULTY_KEYWORDS, RULES, Generator

VERSION = (1, 34)


def crd_of(spec):
    return definition("example.com", {"type": "object", "properties": {"spec": spec}})


def thing(spec, **metadata):
    return {
        "apiVersion": "example.com/v1",
        "kind": "Thing",
        "metadata": {"name": "a", **metadata},
        "spec": spec,
    }


def write(body, *stored, version=VERSION):
    """The outcome, and what was not checked."""
    state = ClusterState(Basis.SNAPSHOT, version=version)
    for one in stored:
        state.put(id_of(one), one)
    server = ApiServer(state)
    resource = server.catalog.map(body["apiVersion"], body["kind"]).resource
    request = Request(resource, id_of(body), body, "test")
    live = server.get(resource, request.id)
    outcome = server.replace(request, live, body) if live else server.create(request, body)
    return outcome, list(server.unchecked)


def faults(body, *stored, **options):
    return [(refusal.reason, refusal.path) for refusal in write(body, *stored, **options)[0].refusals]


@pytest.mark.parametrize(
    ("bundle", "version", "waits"), [("Cg==", VERSION, True), ("Cg==", (1, 30), False), ("", VERSION, False)]
)
def test_a_new_crd_whose_ca_bundle_is_no_certificate_is_listed(bundle, version, waits):
    client = {"service": {"name": "convert", "namespace": "default"}, "caBundle": bundle}
    webhook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
    crd = crd_of({"type": "object"})
    crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    outcome, unchecked = write(crd, version=version)
    assert (outcome.refusals, WAITS_FOR_CA_BUNDLE in unchecked) == ((), waits)


def test_reasons_paths_and_hints():
    fields = {
        "size": {"type": "integer"},
        "tier": {"type": "string", "enum": ["a"]},
        "name": {"type": "string"},
    }
    crd = crd_of({"type": "object", "properties": fields, "required": ["name"]})
    outcome, _ = write(thing({"size": "1", "tier": "b", "Nmae": "a"}), crd)
    assert {(refusal.reason, refusal.path[-1], refusal.hint) for refusal in outcome.refusals} == {
        (Reason.UNKNOWN_FIELD, "Nmae", "name"),
        (Reason.WRONG_TYPE, "size", ""),
        (Reason.INVALID, "tier", ""),
        (Reason.REQUIRED, "name", ""),
    }


@pytest.mark.cel
def test_a_rule_names_its_field_and_words_its_message():
    rule = {
        "rule": "self.n >= oldSelf.n",
        "fieldPath": ".n",
        "messageExpression": "'was ' + string(oldSelf.n)",
    }
    crd = crd_of({"type": "object", "properties": {"n": {"type": "integer"}}, RULES: [rule]})
    (refusal,) = write(thing({"n": 1}), crd, thing({"n": 2}))[0].refusals
    assert (refusal.reason, refusal.path, refusal.old, refusal.new) == (Reason.IMMUTABLE, ("spec", "n"), 2, 1)
    assert refusal.message.endswith("was 2")


@pytest.mark.parametrize(("version", "refused"), [((1, 29), True), ((1, 30), False)])
def test_ratcheting_begins_with_1_30(version, refused):
    crd = crd_of({"type": "integer", "maximum": 1})
    assert bool(faults(thing(2, labels={"a": "b"}), crd, thing(2), version=version)) is refused


@pytest.mark.parametrize("hidden", [Unknown("ENC[a]"), Placeholder("${SIZE}")])
def test_unknown_values_pass(hidden):
    field = {"type": "integer", "enum": [1]}
    either = [{"properties": {"n": {"minimum": 0}}}, {"properties": {"n": {"maximum": -1}}}]
    rules = [{"rule": "self.n == 1"}, {"rule": "self == oldSelf"}]
    crd = crd_of({"type": "object", "properties": {"n": field}, "oneOf": either, RULES: rules})
    assert faults(thing({"n": hidden}), crd, thing({"n": 1})) == []
    assert faults(thing({"n": 2}), crd, thing({"n": 1}))


def test_a_kind_without_a_schema_passes_and_is_noted():
    outcome, unchecked = write(thing({"anything": 1}))
    assert not outcome.refusals
    assert ["CRD is not known" in what for what in unchecked] == [True]


@pytest.mark.parametrize("reference", ["file:///no/such/file", "#/properties/spec"])
def test_a_ref_is_refused_in_a_manifest_and_never_followed_in_a_state(reference):
    crd = crd_of({"type": "integer", "$ref": reference, "$schema": "http://json-schema.org/draft-07/schema#"})
    assert {path[-1] for _, path in faults(crd)} == {"$ref", "$schema"}
    assert faults(thing("a"), crd) == [(Reason.WRONG_TYPE, ("spec",))]


def test_patterns_do_not_backtrack():
    crd = crd_of({"type": "string", "pattern": "^(a+)+$"})
    assert faults(thing("a" * 10_000 + "b"), crd) == [(Reason.INVALID, ("spec",))]


def test_a_costly_pattern_is_noted():
    outcome, unchecked = write(thing("ab" * 200_000), crd_of({"type": "string", "pattern": "a[ab]{999}c"}))
    assert not outcome.refusals
    assert "cost too much" in unchecked[0]


def test_a_schema_that_ran_out_of_time_is_not_tried_again(monkeypatch):
    crd = crd_of({"type": "string", "pattern": "^b"})
    with monkeypatch.context() as patch:
        patch.setattr(allowance, "MOST_SECONDS", -1)
        write(thing("a"), crd)
    outcome, unchecked = write(thing("c"), crd)
    assert (outcome.refusals, unchecked) == ((), [allowance.TOO_COSTLY])


def test_without_an_evaluator_rules_are_said_to_be_unchecked(monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    monkeypatch.setattr(programs, "_environment", programs._environment.__wrapped__)
    outcome, unchecked = write(
        thing("a"), crd_of({"type": "string", RULES: [{"rule": "self == 'never run'"}]})
    )
    assert (outcome.refusals, ["need cel-expr-python" in what for what in unchecked]) == ((), [True])


@pytest.mark.cel
def test_many_rules_and_patterns_share_one_allowance(monkeypatch):
    monkeypatch.setattr(allowance, "MOST_SECONDS", -1)
    for schema in ({"pattern": "^b"}, {RULES: [{"rule": "self == 'b'"}]}):
        outcome, unchecked = write(thing("a"), crd_of({"type": "string", **schema}))
        assert not outcome.refusals
        assert "cost too much" in unchecked[0]


def test_defaults_inside_defaults_do_not_multiply_without_end():
    schema = {"type": "string", "default": "a"}
    for _ in range(12):
        schema = {
            "type": "array",
            "default": [{}] * 10,
            "items": {"type": "object", "properties": {"a": schema}},
        }
    outcome, _ = write(thing([{}]), crd_of(schema))
    assert len(repr(outcome.after)) < 3 * MOST_DEFAULTED


@given(st.integers(0, 10_000))
@example(500)
@settings(max_examples=40)
def test_the_compiled_validator_agrees_with_the_exact_one(seed):
    generator = Generator(Random(seed))
    schema = decode_schema(generator.object(1, paired=True))[0]
    for value in (generator.value(schema) for _ in range(10)):
        if is_plainly_valid(schema, value):
            assert explain(Place((), schema, value), VERSION) == []


ANY = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, 2**70, "", "a", "map", "self", "\ud800", Unknown("?")]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(sorted({key for one in FAULTY_KEYWORDS for key in one} | {"rule", "a"})),
            inner,
            max_size=3,
        )
    ),
    max_leaves=4,
)


def damaged(value, random, junk):
    if not isinstance(value, dict | list) or not value or random.random() < 0.1:
        return junk
    copy = value.copy()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged(value[key], random, junk)
    return copy


@given(st.integers(0, 1_000_000), ANY)
@settings(max_examples=150)
def test_any_value_anywhere_gives_a_verdict(seed, junk):
    random = Random(seed)
    schema = Generator(random).object(1, paired=True)
    crd, body = crd_of(schema), thing(Generator(random).value(schema))
    bad_crd = {**crd, "spec": damaged(crd["spec"], random, junk)}
    bad_schema = crd_of(damaged(schema, random, junk))
    bad_body = thing(damaged(body["spec"], random, junk))
    for arguments in (
        *((bad_crd, crd), (crd, bad_crd), (bad_schema,), (crd, bad_schema)),
        *((bad_body, crd, body), (body, crd, bad_body), (body, bad_schema, body)),
    ):
        outcome, _ = write(*arguments)
        assert (outcome.action is Action.REJECT) <= bool(outcome.refusals)
