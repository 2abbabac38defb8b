"""Regular expressions as the server reads them: RE2, whose time is linear in the text."""

from functools import cache, lru_cache
from typing import Any

from kube_rehearse.server.cel.allowance import TooCostlyError, check_time

# The size of the compiled pattern times the length of the text.
MOST_STEPS = 50_000_000
_MEMORY_TO_MATCH = 2 << 20
# Syntax errors come before compiling, so a check of the syntax need not let that finish.
_MEMORY_TO_PARSE = 1 << 10


@cache
def syntax_error(pattern: str) -> str:
    """Empty for a valid pattern."""
    found = _compile(pattern, _MEMORY_TO_PARSE)
    return found if isinstance(found, str) and "too large" not in found else ""


def matcher_for(pattern: str, text: str) -> Any:
    """The compiled pattern, if it is valid and matching it against this text is affordable."""
    check_time()
    compiled = _compile(pattern, _MEMORY_TO_MATCH)
    if isinstance(compiled, str) or compiled.programsize * len(text) > MOST_STEPS:
        raise TooCostlyError
    return compiled


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


@lru_cache(maxsize=256)
def _compile(pattern: str, memory: int) -> Any:
    """The compiled pattern, or what is wrong with it."""
    import re2

    options = re2.Options()
    options.max_mem, options.log_errors, options.never_capture = memory, False, True
    try:
        return re2.compile(utf8(pattern), options)
    except re2.error as error:
        return str(error.args[0].decode(errors="replace"))
