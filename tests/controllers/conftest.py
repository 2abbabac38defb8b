import pytest

from tests.support.cli import rehearse
from tests.support.manifests import write
from tests.support.record import write_dump
from tests.support.scenarios import dump_flags


@pytest.fixture
def findings(tmp_path):
    """Applies `before` to a cluster that holds `cluster`, and gives one rule's findings for `after`."""

    def run(rule, after, *flags, before=(), cluster=(), base=None):
        state = tmp_path / "state.json"
        write_dump([_placed(item) for item in cluster], state)
        if before:
            earlier = (
                "-f",
                write(tmp_path / "before.yaml", *before),
                "--save-state",
                tmp_path / "saved.json",
            )
            assert rehearse(*earlier, *dump_flags(state), *flags).status == 0
            state = tmp_path / "saved.json"
        against = dump_flags(state) if base is None else ("--base", write(tmp_path / "base.yaml", *base))
        report = rehearse("-o", "json", "-f", write(tmp_path / "after.yaml", *after), *against, *flags).report
        return [finding for finding in report["findings"] if finding["rule"] == rule]

    return run


def _placed(item):
    is_global = (
        item["kind"] in ("Node", "Namespace", "StorageClass", "PersistentVolume", "CustomResourceDefinition")
        or "webhooks" in item
    )
    return item if is_global else {**item, "metadata": {"namespace": "default", **item["metadata"]}}
