import gzip
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_rehearse.cluster import storage
from kube_rehearse.cluster.snapshots import read_state
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import NAMESPACE, ObjectId
from tests.support.live import as_list, config_map, named

A, B = (ObjectId("", "ConfigMap", "shop", name) for name in "ab")
JSON = as_list([config_map("a", "shop")])
YAML = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\ndata: {key: '1'}\n"
RAW_LIST = {
    "kind": "ConfigMapList",
    "apiVersion": "v1",
    "items": [{"metadata": {"name": "a", "namespace": "shop"}, "data": {"key": "1"}}],
}


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        (tmp_path / "dump").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_state(tmp_path / "dump", **options)

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        JSON.encode("utf-16"),
        JSON.encode("utf-8-sig"),
        gzip.compress(JSON.encode(), mtime=0),
        f"{JSON}\n{as_list([])}\n",
        json.dumps(RAW_LIST),
        YAML,
        f"---\n{YAML}---\n# the end\n".replace("\n", "\r\n"),
    ],
    ids=["json", "utf-16", "bom", "gzip", "two lists", "raw list", "yaml", "crlf"],
)
def test_every_form_of_a_dump_gives_the_same_state(read, content):
    assert read(content).kinds == {A.group_kind: {A: config_map("a", "shop")}}


def test_what_a_dump_lacks_is_unknown_unless_it_is_said_to_be_complete(read):
    assert (read(JSON).lacks(B), read(JSON).releases_known) == (False, False)
    complete = read(JSON, assume_complete=True)
    assert (complete.lacks(B), complete.releases_known) == (True, True)


def test_an_object_that_lacks_its_namespace_is_not_taken_for_absent(read):
    state = read(as_list([config_map("a"), named("v1", "Node", "a")]), assume_complete=True)
    assert not state.lacks(A)
    assert state.lacks(ObjectId("", "Node", None, "b"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_dump_in_a_pipe_serves_every_reader(pack):
    reading, writing = os.pipe()
    os.write(writing, pack(JSON.encode()))
    os.close(writing)
    states = [read_state(f"/dev/fd/{reading}", assume_complete=complete) for complete in (False, True)]
    os.close(reading)
    assert [state.get(A) for state in states] == [config_map("a", "shop")] * 2


def test_stock_objects_are_never_taken_for_absent(read):
    state = read(JSON, assume_complete=True)
    role = ObjectId("rbac.authorization.k8s.io", "ClusterRole", None, "system:node")
    assert state.get(ObjectId(*NAMESPACE, None, "kube-system"))
    assert not state.lacks(role)
    assert not state.lacks(ObjectId("", "ServiceAccount", "shop", "default"))
    assert not state.lacks(ObjectId(*NAMESPACE, None, "shop"))
    assert state.lacks(role._replace(name="system:metrics-server"))
    assert state.lacks(ObjectId(*NAMESPACE, None, "other"))


@pytest.mark.parametrize(
    ("tags", "version"), [(["v1.33.2"], (1, 33)), (["v1.33.2", "v1.34.0"], None), ([], None)]
)
def test_the_version_comes_only_from_api_servers_that_agree(read, tags, version):
    objects = [named("v1", "Node", "a", status={"nodeInfo": {"kubeletVersion": "v1.31.0"}})]
    for tag in tags:
        pod = named(
            "v1", "Pod", tag, "kube-system", spec={"containers": [{"image": f"kube-apiserver:{tag}"}]}
        )
        pod["metadata"]["labels"] = {"component": "kube-apiserver"}
        objects.append(pod)
    assert read(as_list(objects)).version == version


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[1]", "item 1 is not a Kubernetes object"),
        ("kind: Pod", "needs apiVersion, kind and metadata.name"),
        (as_list([config_map("a", 5)]), "namespace that is not text"),
        ('{"kind": "List", "items": {}}', "must be a list"),
        ('{"kind": "List", "items": [], "metadata": {"continue": "x"}}', "only one page"),
        ("apiVersion: v1\nitems:\n- kind: Pod\n", "cut off"),
        (JSON[:-20], "dump:1"),
        (YAML + YAML, "dump:5: `apiVersion` comes a second time"),
        (f"items: []\nkind: List\n---\n{YAML}...\n{YAML}", "dump:9: text follows the end"),
        (f'{JSON}\n{{"kind": "RehearseSnapshot"}}', "must be alone"),
        (
            as_list([named("v1", "Node", "a") | {"metadata": {"name": "a", "uid": uid}} for uid in "12"]),
            "twice",
        ),
        (gzip.compress(JSON.encode(), mtime=0)[:-5], "cut off or damaged"),
    ],
)
def test_a_file_that_is_no_dump_is_refused(read, content, message):
    with pytest.raises(CannotRunError, match=message):
        read(content, assume_complete=True)


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lambda data: gzip.compress(data) + gzip.compress(b" ")], ids=range(3)
)
def test_a_file_is_not_read_past_the_limit(read, pack, monkeypatch):
    monkeypatch.setattr(storage, "LARGEST_FILE", 1 << 20)
    with pytest.raises(CannotRunError, match="limit of 1 MiB"):
        read(pack(b" " * (3 << 20)))
    empty = b'{"kind": "List", "items": []}'
    assert read(pack(empty + b" " * ((1 << 20) - len(empty) - 1))).kinds == {}


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(CannotRunError, match="cannot read"):
            read_state(path)


TRICKY = st.sampled_from(["items", "objects", "\n    },\n", "]", "metadata"])
VALUES = st.recursive(
    TRICKY, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TRICKY, inner), max_leaves=6
)


@given(
    st.lists(st.dictionaries(TRICKY, VALUES), min_size=1, max_size=5),
    st.sampled_from([2, 4]),
    st.integers(1, 20),
)
def test_parsing_in_pieces_gives_what_parsing_at_once_does(items, indent, piece):
    document = {"apiVersion": "v1", "items": items, "kind": "List"}
    assert storage.parse_in_pieces(json.dumps(document, indent=indent).encode(), piece) == document
