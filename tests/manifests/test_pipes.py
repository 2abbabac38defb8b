import io
import os
from concurrent.futures import ThreadPoolExecutor

from kube_rehearse.manifests.files import is_pipe, read_bytes


def test_every_caller_gets_the_bytes_of_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, b"a: 1\n")
    os.close(writing)
    with os.fdopen(reading), ThreadPoolExecutor(4) as threads:
        assert set(threads.map(read_bytes, [f"/dev/fd/{reading}"] * 8)) == {b"a: 1\n"}
        assert is_pipe(f"/dev/fd/{reading}")


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a: 1\n")))
    assert [read_bytes("-"), read_bytes("-")] == [b"a: 1\n"] * 2


def test_a_file_is_read_afresh(tmp_path):
    file = tmp_path / "a.yaml"
    for content in (b"one", b"two"):
        file.write_bytes(content)
        assert read_bytes(str(file)) == content
    assert not any(is_pipe(str(path)) for path in (file, tmp_path, tmp_path / "missing"))
