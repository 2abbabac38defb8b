"""The plain reader may give up, but may never read a command line otherwise than typer does."""

import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kube_rehearse.cli import app
from kube_rehearse.cli.check import check
from kube_rehearse.cli.options import flags_of, takes
from kube_rehearse.cli.plain_flags import read_plainly
from tests.support.manifests import config_map, write

FLAGS = flags_of(check)
SPELLINGS = st.sampled_from([word for flag in FLAGS for word in flag.spellings.replace("/", " ").split()])
VALUES = st.sampled_from(["a", "a=b", "-", "-f=x", "--", "", "true", "false", "note", "NOTE", "~/*", "-Rf"])
WORDS = st.one_of(
    st.tuples(SPELLINGS),
    st.tuples(SPELLINGS, VALUES),
    st.tuples(SPELLINGS, VALUES).map(lambda two: ["=".join(two)]),
)


def as_typer_reads(arguments):
    seen = []
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(app, "command_named", lambda _: takes(*FLAGS)(lambda given: seen.append(given)))
        app.run_app(["check"], ["check", *arguments])
    return seen


@given(st.lists(WORDS, max_size=3))
@example([("-f", "a"), ("-f=b",), ("-n", "a"), ("-n", "b"), ("--fail-on=note",), ("-R",)])
def test_both_readers_agree(words):
    arguments = [word for group in words for word in group]
    if (plain := read_plainly(arguments, FLAGS)) is not None:
        assert [plain] == as_typer_reads(arguments)


def test_an_everyday_command_line_does_not_import_typer(tmp_path):
    write(tmp_path / "app.json", config_map("a"))
    command = [
        sys.executable,
        "-Ximporttime",
        "-m",
        "kube_rehearse",
        "-f",
        "app.json",
        "--offline",
        "-o=json",
    ]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "kube_rehearse.engine.run" in imports
    assert "typer" not in imports
