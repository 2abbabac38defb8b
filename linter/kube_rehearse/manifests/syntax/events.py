"""libyaml's events. kubectl's YAML parser is a port of libyaml, so the two share a grammar."""

from collections.abc import Iterator
from typing import Any

from _ruamel_yaml import CParser  # type: ignore[import-not-found]
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from kube_rehearse.manifests.syntax.errors import ParseError

# The parser notices these on a later line than the one to be mended.
_UNFINISHED = ("could not find expected ':'", "found unexpected end of stream")


def events_of(text: str) -> Iterator[Any]:
    data = text.encode(errors="replace")
    try:
        yield from iter(CParser(data).get_event, None)
    except MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except ReaderError as error:
        before = data[: error.position].decode(errors="ignore")
        column = len(before) - before.rfind("\n") - 1
        raise ParseError(error.reason, before.count("\n"), column) from None
    except UnicodeDecodeError:
        raise ParseError("a tag is not valid UTF-8") from None


def _syntax_error(error: MarkedYAMLError, text: str) -> ParseError:
    mark = error.problem_mark
    if error.context_mark and (error.problem in _UNFINISHED or mark.index >= len(text)):
        mark = error.context_mark
    if text[mark.index : mark.index + 1] == "\t":
        return ParseError("found a tab where YAML allows only spaces", mark.line, mark.column)
    return ParseError(" ".join(filter(None, (error.problem, error.context))), mark.line, mark.column)
