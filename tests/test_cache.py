import os
import stat

import pytest

from kube_rehearse import cache
from kube_rehearse.model.errors import CannotRunError


def key(*inputs, version="1"):
    return cache.key_of(("echo", version), inputs)


def files():
    return [path for path in cache.cache_folder().rglob("*") if path.is_file()]


def test_the_key_tells_inputs_and_versions_apart():
    assert len({key("a", "b"), key("ab"), key("a\0b"), key("a", "b", ""), key("a", "b", version="2")}) == 5


def test_a_program_that_never_gives_its_version_is_given_up(monkeypatch):
    monkeypatch.setattr(cache, "_LONGEST_WAIT_SECONDS", 0.1)
    with pytest.raises(CannotRunError, match="sleep gave no version"):
        cache.version_from(("sleep", "30"))


def test_an_output_comes_back_and_only_its_owner_can_read_it():
    assert cache.recall(key()) is None
    cache.remember(key(), b"output")
    assert cache.recall(key()) == b"output"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache.cache_folder(), *files())] == [0o700, 0o600]


def test_a_damaged_entry_is_a_miss():
    cache.remember(key(), b"output" * 100)
    files()[0].write_bytes(files()[0].read_bytes()[:-2])
    assert cache.recall(key()) is None


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    cache.remember(key(), b"output")
    assert cache.recall(key()) is None


def test_a_secret_is_never_kept():
    secrets = (
        b"data: {a: b}\nkind: Secret\n",
        b'{"kind":"Secret","data":{}}',
        b"- kind: 'Secret'\r\n  stringData:",
    )
    for output in secrets:
        cache.remember(key(), output)
    assert files() == []
    cache.remember(key(), b"from: {kind: Secret, name: a}\n---\nkind: ConfigMap\ndata: {}")
    assert len(files()) == 1


def test_the_least_recently_used_entries_make_room(monkeypatch):
    monkeypatch.setattr(cache, "LARGEST_CACHE", 16 * 250_000)
    for time, name in enumerate(("0a", "0b")):
        cache.remember(name, os.urandom(100_000))
        os.utime(cache.cache_folder("outputs", "0", name), (time, time))
    cache.recall("0a")
    cache.remember("0c", os.urandom(100_000))
    assert sorted(path.name for path in files()) == ["0a", "0c"]
