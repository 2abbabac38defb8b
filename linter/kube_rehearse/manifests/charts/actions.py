"""Just enough of Go's template syntax to find the actions in a template, and the calls in an action."""

import re
from collections.abc import Callable, Iterator

_STRING = rb"""(?:"(?>(?:[^"\\\n]++|\\.)*)"|`[^`]*+`|'(?>(?:[^'\\\n]++|\\.)*)')"""
_COMMENT = rb"/\*(?s:.*?)(?:\*/|\Z)"
_CODE = rb"(?>(?:%s|(?!\s-\}\})[^{}\"`'])*)" % _STRING
ACTION = re.compile(rb"\{\{(?:-\s)?(?:%s|(?P<code>%s))(?:\s-)?(?:\}\}|\Z)" % (_COMMENT, _CODE))
"""The group `code` is None for a comment."""
_TOKEN = re.compile(rb"%s|[\w.$]+|\S" % _STRING)


def code_in(text: bytes) -> Iterator[bytes]:
    return (action["code"] for action in ACTION.finditer(text) if action["code"])


def tokens_of(code: bytes) -> list[bytes]:
    """Strings, names such as `$.Values.image`, and single signs."""
    return _TOKEN.findall(code)


def with_calls_rewritten(text: bytes, function: bytes, rewrite: Callable[[bytes, bool], bytes]) -> bytes:
    """`rewrite` gets each call's arguments and whether one more is piped in, and gives the new call."""
    if function not in text:
        return text

    def in_action(action: re.Match[bytes]) -> bytes:
        if function not in (action["code"] or b""):
            return action[0]
        start, end = action.span("code")
        return (
            text[action.start() : start]
            + _rewritten(action["code"], function, rewrite)
            + text[end : action.end()]
        )

    return ACTION.sub(in_action, text)


def _rewritten(code: bytes, function: bytes, rewrite: Callable[[bytes, bool], bytes]) -> bytes:
    starts = [token.start() for token in _TOKEN.finditer(code) if token[0] == function]
    # From the last to the first, so that an edit moves no call that is still to come.
    for start in reversed(starts):
        after = start + len(function)
        end = _end_of_command(code, after)
        is_piped = code[:start].rstrip().endswith(b"|")
        code = code[:start] + rewrite(code[after:end], is_piped) + code[end:]
    return code


def _end_of_command(code: bytes, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(code, start):
        if depth == 0 and token[0] in (b"|", b")"):
            return token.start()
        depth += (token[0] == b"(") - (token[0] == b")")
    return len(code)
