import os
import stat

import pytest

from kube_rehearse.files import write_atomically
from kube_rehearse.model.errors import CannotRunError


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space"), CannotRunError)],
)
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    def pieces():
        yield b"half"
        raise failure

    (tmp_path / "out").write_text("old")
    with pytest.raises(raised):
        write_atomically(tmp_path / "out", pieces())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.parametrize(("private", "mode"), [(False, 0o750), (True, 0o600)])
def test_a_file_keeps_its_mode_and_its_links_unless_it_must_be_private(tmp_path, private, mode):
    (tmp_path / "real").touch()
    (tmp_path / "real").chmod(0o750)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", b"new", private=private)
    assert (tmp_path / "real").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == mode


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"text")
        assert reader.read() == b"text"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(CannotRunError, match=r"cannot write .*missing/out"):
        write_atomically(tmp_path / "missing" / "out", b"")
