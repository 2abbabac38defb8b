from types import SimpleNamespace

from kube_rehearse.model.state import Basis, ClusterState
from tests.support.cli import rehearse
from tests.support.tiller import tiller_record


def test_printed_commands_go_to_the_cluster_that_was_read(tmp_path, monkeypatch):
    state = ClusterState(Basis.LIVE, "context stage")
    live = SimpleNamespace(
        discover=lambda: state,
        read_for=lambda *_: state,
        read_tiller_records=lambda _: [tiller_record(1, "DEPLOYED", "")],
    )
    monkeypatch.setattr("kube_rehearse.cluster.live.connect", lambda _: live)
    done = rehearse("helm2-convert", "shop", "--context", "stage", "--out", "out.json", cwd=tmp_path)
    commands = [line.split()[1:3] for line in done.out.splitlines() if line.startswith("  kubectl ")]
    assert commands == [["--context=stage", "create"], ["--context=stage", "delete"]]
