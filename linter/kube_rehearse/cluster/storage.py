"""From a snapshot's file to plain values, in little more memory than the values need."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from kube_rehearse.manifests.files import is_pipe, read_bytes
from kube_rehearse.manifests.syntax.documents import Document, decode, documents_of
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import dig, dig_maps

LARGEST_FILE = 512 << 20
"""Decompressed."""
_PIECE = 1 << 20
_BEST_COMPRESSION = 1032
_FIRST_INDENT = re.compile(rb"\{\n( +)\"")
_OUR_START = re.compile(rb'\s*\{\s*"kind":\s*"RehearseSnapshot"')


def read_documents(path: str) -> list[Any]:
    """The JSON or YAML documents of a file, which may be gzipped."""
    data = _read(path)
    try:
        return [parse_in_pieces(data) or orjson.loads(data)]
    except orjson.JSONDecodeError as error:
        if _OUR_START.match(data):
            raise CannotRunError(f"{path}:{error.lineno}: the snapshot is cut off or damaged") from None
    return [_whole_value(document, path) for document in documents_of(decode(bytes(data)))]


def _whole_value(document: Document, path: str) -> Any:
    """A document's value, unless the parser has dropped some of its text, and so some objects."""
    repeated = next((key for key in document.parsed.duplicates if key.column == 0), None)
    if document.error:
        line, problem = document.error.line, document.error.message
    elif repeated:
        line, problem = repeated.line, f"`{repeated.key}` comes a second time, so a second dump starts here"
        problem += "; put a line with `---` between the two"
    elif document.parsed.unread_line is not None:
        line, problem = document.parsed.unread_line, "text follows the end of a document; put `---` before it"
    else:
        return document.parsed.value
    raise CannotRunError(f"{path}:{document.line + line + 1}: {problem}")


def gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """With no name or time in the header, so that equal content gives an equal file."""
    stream = zlib.compressobj(wbits=31)
    yield from map(stream.compress, pieces)
    yield stream.flush()


def parse_in_pieces(data: bytes | bytearray, piece: int = _PIECE) -> Any:
    """Indented JSON with a long list of objects, parsed a part at a time; None for any other text.

    Parsed at once, it takes three times the memory. No JSON string holds a raw line break, so a cut
    between lines is a cut between items whenever every part parses.
    """
    first = _FIRST_INDENT.match(data)
    opening = first and re.search(rb'\n%b"(items|objects)": \[\n' % first[1], data)
    if not first or not opening or len(data) < piece:
        return None
    start, end = opening.end(), data.rfind(b"\n%b]" % first[1], opening.end())
    between = b"\n%b},\n" % (first[1] * 2)
    try:
        document = orjson.loads(data[:start] + data[end:])
        items = dig(document, opening[1].decode())
        if items != []:
            return None
        field_sets: dict[bytes, Any] = {}
        while start < end:
            cut = data.find(between, start + piece, end)
            stop = end if cut < 0 else cut + len(between) - 2
            parsed = orjson.loads(b"[" + data[start:stop] + b"]")
            _share_field_sets(parsed, field_sets)
            items += parsed
            start = stop + 1
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return document


def _share_field_sets(items: list[Any], seen: dict[bytes, Any]) -> None:
    """Managed fields are half of an object's size, and alike from one object to the next."""
    for item in items:
        for entry in dig_maps(dig(item, "object") or item, "metadata", "managedFields"):
            if fields := entry.get("fieldsV1"):
                entry["fieldsV1"] = seen.setdefault(orjson.dumps(fields), fields)


def _read(path: str) -> bytearray:
    too_large = CannotRunError(f"{path} holds more than the limit of {LARGEST_FILE >> 20} MiB, or is damaged")
    data = bytearray()
    try:
        with _open(path) as stream:
            is_gzipped = stream.read(2) == b"\x1f\x8b"
            if _is_too_large(stream, is_gzipped):
                raise too_large
            stream.seek(0)
            source = gzip.GzipFile(fileobj=stream) if is_gzipped else stream
            while block := source.read(_PIECE):
                data += block
                if len(data) > LARGEST_FILE:
                    raise too_large
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise CannotRunError(f"{path}: the gzip data is cut off or damaged") from None
    except OSError as error:
        raise CannotRunError(f"cannot read {path}: {error.strerror}") from None
    return data


def _open(path: str) -> BinaryIO:
    if not is_pipe(path):
        return Path(path).open("rb")
    if (piped := read_bytes(path, LARGEST_FILE)) is None:
        raise CannotRunError(f"{path} holds more than the limit of {LARGEST_FILE >> 20} MiB")
    return BytesIO(piped)


def _is_too_large(file: BinaryIO, is_gzipped: bool) -> bool:
    """Measuring takes a third of the time that keeping the data would."""
    size = file.seek(0, SEEK_END)
    if not is_gzipped or size * _BEST_COMPRESSION <= LARGEST_FILE:
        return size > LARGEST_FILE
    file.seek(-4, SEEK_END)
    # A cut-off file states a random size, so a large one is believed only once much has come out.
    room = LARGEST_FILE // 8 if int.from_bytes(file.read(), "little") > LARGEST_FILE else LARGEST_FILE
    file.seek(0)
    source = gzip.GzipFile(fileobj=file)
    while room >= 0 and (block := source.read(_PIECE)):
        room -= len(block)
    return room < 0
