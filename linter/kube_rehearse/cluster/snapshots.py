"""Reads and writes the files that `--snapshot` takes."""

import gzip
from pathlib import Path

import orjson

from kube_rehearse.cluster.dumps import state_from_dump
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.state import ClusterState


def read_state(path: str | Path, *, assume_complete: bool = False) -> ClusterState:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise CannotRunError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    try:
        documents = [orjson.loads(data)]
    except orjson.JSONDecodeError:
        from kube_rehearse.manifests.text import parse_documents

        documents = parse_documents(data, str(path))
    return state_from_dump(documents, str(path), assume_complete=assume_complete)
