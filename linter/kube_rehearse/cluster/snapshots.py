"""Reads and writes the files that `--snapshot` takes: our own snapshots, and plain dumps."""

import gc
from pathlib import Path

import orjson

from kube_rehearse.cluster.dumps import state_from_dump
from kube_rehearse.cluster.snapshot_reader import KIND, state_from_snapshot
from kube_rehearse.cluster.storage import gzipped, read_documents
from kube_rehearse.files import write_atomically
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import dig_text


def read_state(path: str | Path, *, assume_complete: bool = False) -> ClusterState:
    """`assume_complete` is for plain dumps; one of our snapshots says itself what it covers."""
    collecting = gc.isenabled()
    gc.disable()  # It would scan millions of new dicts again and again, and free none.
    try:
        documents = [document for document in read_documents(str(path)) if document is not None]
        if all(dig_text(document, "kind") != KIND for document in documents):
            return state_from_dump(documents, str(path), assume_complete=assume_complete)
        if len(documents) > 1:
            raise CannotRunError(f"{path} holds a snapshot and more; a snapshot must be alone in its file")
        return state_from_snapshot(documents[0], str(path))
    finally:
        if collecting:
            gc.enable()


def write_state(state: ClusterState, path: str | Path, *, keep_checksums: bool = False) -> None:
    """Write a snapshot that is safe to commit, gzipped if its name ends in `.gz`."""
    from kube_rehearse.cluster.snapshot_writer import snapshot_text

    pieces = snapshot_text(state, keep_checksums=keep_checksums)
    try:
        write_atomically(path, gzipped(pieces) if str(path).endswith(".gz") else pieces)
    except orjson.JSONEncodeError as error:
        raise CannotRunError(f"cannot write {path}: an object does not fit JSON ({error})") from None
