import errno
import os
from pathlib import Path

import pytest

from kube_rehearse.fixing.saving import Change, save
from kube_rehearse.model.errors import CannotRunError


@pytest.fixture
def changes(tmp_path):
    for name in "ac":
        (tmp_path / name).write_bytes(b"old")
    return [Change(tmp_path / name, None if name == "b" else b"old", b"new") for name in "abc"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_all_are_written(changes, tmp_path):
    save(changes)
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")


@pytest.mark.parametrize("name", "bc")
def test_a_file_that_appeared_or_changed_meanwhile_stops_them_all(changes, tmp_path, name):
    (tmp_path / name).write_bytes(b"theirs")
    with pytest.raises(CannotRunError, match="no file was"):
        save(changes)
    assert contents(tmp_path) == {"a": b"old", "c": b"old", name: b"theirs"}


def test_a_full_disk_changes_nothing(changes, tmp_path, monkeypatch):
    room = iter(range(3))

    def sync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(CannotRunError, match="/c: No space left on device; no file was changed"):
        save(changes)
    assert contents(tmp_path) == dict.fromkeys("ac", b"old")


def test_ctrl_c_between_two_files_puts_the_first_back(changes, tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(self, target):
        if target.name == "c":
            raise KeyboardInterrupt
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(changes)
    assert contents(tmp_path) == dict.fromkeys("ac", b"old")
