import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_rehearse.cluster import releases
from kube_rehearse.cluster.dumps import state_from_dump
from kube_rehearse.cluster.tiller import decode_release
from tests.support.cli import rehearse
from tests.support.live import config_map
from tests.support.manifests import write
from tests.support.records import helm_record, tiller_record
from tests.support.tiller import message

MANIFEST = f"---\n# Source: web/templates/a.yaml\n{json.dumps(config_map('a'))}\n---\n# nothing\n"


def decoded(*bodies):
    return state_from_dump(list(bodies), "dump", assume_complete=False).releases


@pytest.mark.parametrize("kind", ["Secret", "ConfigMap"])
def test_a_helm_record_is_decoded_from_either_store(kind):
    hooks = [{"manifest": json.dumps(config_map("hook"))}]
    [record] = decoded(
        helm_record(3, "failed", MANIFEST, kind=kind, apply_method="ssa", hooks=hooks, config={"a": 1})
    )
    assert record.values == {"a": 1}
    assert (record.name, record.revision, record.status, record.chart) == ("shop", 3, "failed", "web-1.2.3")
    assert (record.server_side, record.tiller, record.damage) == (True, False, "")
    assert (record.objects, record.hooks) == ((config_map("a"),), (config_map("hook"),))


@pytest.mark.parametrize("kind", ["Secret", "ConfigMap"])
@pytest.mark.parametrize(
    ("code", "status"), [("DELETED", "uninstalled"), ("PENDING_UPGRADE", "pending-upgrade")]
)
def test_a_tiller_record_is_given_in_helm_3s_words(kind, code, status):
    [record] = decoded(tiller_record(2, code, MANIFEST, kind=kind))
    assert (record.tiller, record.status, record.revision, record.chart) == (True, status, 2, "db-0.9.0")
    assert (record.namespace, record.stored_in.namespace) == ("shop", "kube-system")
    assert record.objects == (config_map("a"),)


def test_tillers_packed_enums_negative_numbers_and_bytes():
    hook = message((1, "migrate"), (5, bytes([1, 5])), (5, 11), (7, -5), (8, bytes([0])), (99, "newer"))
    release = releases.decode_tiller_record(tiller_record(hook=hook))
    events = ["PRE_INSTALL", "PRE_UPGRADE", "CRD_INSTALL"]
    assert release["hooks"] == [
        {"name": "migrate", "events": events, "weight": -5, "delete_policies": ["SUCCEEDED"]}
    ]
    assert release["chart"]["templates"] == [{"name": "templates/a", "data": b"\xff"}]


def test_only_the_revisions_that_an_upgrade_reads_are_parsed():
    statuses = {8: "superseded", 9: "deployed", 10: "failed", 11: "failed"}
    records = [helm_record(revision, status, MANIFEST) for revision, status in statuses.items()]
    found = decoded(helm_record(12, payload=b"{"), *reversed(records))
    assert [(record.revision, len(record.objects)) for record in found] == [
        (8, 0),
        (9, 1),
        (10, 0),
        (11, 1),
        (12, 0),
    ]


@pytest.mark.parametrize(
    ("record", "damage"),
    [
        (helm_record(payload=b""), "no data.release"),
        ({**helm_record(), "data": {"release": "é"}}, "not base64"),
        (helm_record(payload=gzip.compress(b"{}" * 99)[:-9]), "cut off"),
        (helm_record(payload=b"\x1f\x8b\x08" + b"\xff" * 30), "corrupt"),
        (helm_record(payload=b"hello"), "not JSON"),
        (helm_record(payload=b"[1]"), "does not hold a release"),
        (helm_record(manifest=5), "does not hold a release"),
        (helm_record(manifest="password: [hunter2"), "not YAML"),
    ],
)
def test_a_damaged_record_keeps_what_its_labels_say(record, damage):
    [found] = decoded(record)
    assert damage in found.damage
    assert "hunter2" not in found.damage
    assert (found.name, found.revision, found.status) == ("shop", 1, "deployed")


@pytest.mark.parametrize(("release", "status"), [("shop", 2), ("other", 0)])
def test_a_record_past_the_limit_stops_only_its_own_release(release, status, monkeypatch, tmp_path):
    monkeypatch.setattr(releases, "LARGEST_RECORD", 1 << 20)
    write(tmp_path / "dump.json", helm_record(manifest=" " * (2 << 20)))
    write(tmp_path / "app.json", config_map("a"))
    arguments = ["-f", "app.json", "--snapshot", "dump.json", "--applier", "helm3", "--release", release]
    result = rehearse(*arguments, cwd=tmp_path)
    assert result.status == status
    assert ("decompresses to more than" in result.err) == bool(status)


def test_charts_nested_without_end_are_refused():
    chart = b""
    for _ in range(2000):
        chart = message((3, chart))
    with pytest.raises(ValueError, match="nested too deeply"):
        decode_release(chart)


@given(st.integers(0, 200), st.binary(max_size=4), st.integers(0, 4))
def test_any_edit_of_a_protobuf_decodes_or_is_refused(at, inserted, removed):
    payload = releases.payload_of(tiller_record(manifest="a: b", hook=message((5, bytes([1, 5])), (7, -5))))
    at %= len(payload)
    try:
        assert isinstance(decode_release(payload[:at] + inserted + payload[at + removed :]), dict)
    except ValueError as error:
        assert "protobuf" in str(error)
