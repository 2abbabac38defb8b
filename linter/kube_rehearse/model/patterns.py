"""Regular expressions that most runs never use. Compiling them all on import would add 20 ms to each."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, on first use. Call its methods, as the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
