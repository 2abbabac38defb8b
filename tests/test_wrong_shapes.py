"""Any value at any place gives a report or a clear exit 2. REHEARSE_EXAMPLES=20000 makes it a long search."""

import os
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.engine.registry import applier_names, format_names
from kube_rehearse.manifests.text import parse_documents
from tests.support.cli import rehearse
from tests.support.manifests import write
from tests.support.spoiling import SCENARIOS, contents, spoilt

EXAMPLES = settings(max_examples=int(os.environ.get("REHEARSE_EXAMPLES", 75)))
FORMAT_1 = Path(__file__).parent / "config/format-1"


def assert_no_crash(result):
    assert "crashed" not in result.err
    assert result.status in (0, 1) or result.err.startswith("error: ")


@EXAMPLES
@given(st.data())
def test_manifests_dumps_and_bases(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "shapes"
    index = data.draw(st.integers(0, len(SCENARIOS) - 1))
    bodies, dump = contents(index)
    where = data.draw(st.sampled_from(["input", "dump", "base"]))
    write(folder / "new.json", *(spoilt(bodies, data) if where == "input" else bodies))
    write(folder / "old.json", *(spoilt(bodies, data) if where == "base" else bodies))
    write(folder / "dump.json", spoilt(dump, data) if where == "dump" else dump)
    states = {
        "dump": ["--snapshot=dump.json", "--assume-complete"],
        "base": ["--base=old.json"],
        "input": ["--offline"],
    }
    state = states[data.draw(st.sampled_from(list(states))) if where == "input" else where]
    applier = data.draw(st.sampled_from([SCENARIOS[index].applier] * 3 + applier_names()))
    output = data.draw(st.sampled_from(format_names()))
    arguments = ["-f", "new.json", *state, "--applier", applier, "--release", "demo", "--diff", "-o", output]
    assert_no_crash(rehearse(*arguments, cwd=folder))


@EXAMPLES
@given(st.data())
def test_config_and_baseline(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "config-shapes"
    chosen = data.draw(st.sampled_from(["rehearse.yaml", "baseline.json"]))
    for file in FORMAT_1.iterdir():
        values = parse_documents(file.read_bytes(), file.name)
        write(folder / file.name, *(spoilt(values, data) if file.name == chosen else values))
    assert_no_crash(rehearse("--config", "rehearse.yaml", cwd=folder))
