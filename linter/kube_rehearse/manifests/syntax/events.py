"""libyaml's events. kubectl's YAML parser is a port of libyaml, and accepts two things more.

Those are a colon inside unquoted text within brackets, as in `[--listen=:80]`, and `\\'` within double
quotes. On meeting either, we swap it for stand-ins of the same length and parse again.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import ScalarEvent
from ruamel.yaml.reader import ReaderError

from kube_rehearse.manifests.syntax.errors import ParseError

# Unicode keeps these code points for a program's own use.
_COLON, _BACKSLASH = "\ufdd0", "\ufdd1"
_RESTORED = str.maketrans({_COLON: ":", _BACKSLASH: None})
_COLON_IN_TEXT = re.compile(r"""(?<!["'\[\]{},])(?<!["',\[] ):(?=\S)""")
_DOUBLE_QUOTED = re.compile(r'"(?>(?:[^"\\]++|\\.)*)', re.DOTALL)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_MOST_ATTEMPTS = 50
# The parser notices these on a later line than the one to be mended.
_UNFINISHED = ("could not find expected ':'", "found unexpected end of stream")


def events_of(text: str) -> Iterator[Any]:
    given = 0
    for attempt in range(_MOST_ATTEMPTS + 1):
        data = text.encode(errors="replace")
        try:
            for event in islice(iter(CParser(data).get_event, None), given, None):
                if attempt and type(event) is ScalarEvent:
                    event.value = event.value.translate(_RESTORED)
                given += 1
                yield event
            return
        except MarkedYAMLError as error:
            if attempt == _MOST_ATTEMPTS or (mended := _with_stand_ins(text, error)) == text:
                raise _syntax_error(error, text) from None
            text = mended
        except ReaderError as error:
            before = data[: error.position].decode(errors="ignore")
            raise ParseError(error.reason, before.count("\n"), len(before.rpartition("\n")[2])) from None
        except UnicodeDecodeError:
            raise ParseError("a tag is not valid UTF-8") from None


def _with_stand_ins(text: str, error: MarkedYAMLError) -> str:
    at = error.problem_mark.index
    if error.problem == "found unexpected ':'":
        return text[:at] + _COLON + _COLON_IN_TEXT.sub(_COLON, text[at + 1 :])
    if text[at : at + 2] == "\\'" and (quoted := _DOUBLE_QUOTED.match(text, error.context_mark.index)):
        mended = _ESCAPE.sub(lambda escape: escape[0].replace("\\'", _BACKSLASH + "'"), quoted[0])
        return text[: quoted.start()] + mended + text[quoted.end() :]
    return text


def _syntax_error(error: MarkedYAMLError, text: str) -> ParseError:
    mark = error.problem_mark
    if error.context_mark and (error.problem in _UNFINISHED or mark.index >= len(text)):
        mark = error.context_mark
    if text[mark.index : mark.index + 1] == "\t":
        return ParseError("found a tab where YAML allows only spaces", mark.line, mark.column)
    return ParseError(" ".join(filter(None, (error.problem, error.context))), mark.line, mark.column)
