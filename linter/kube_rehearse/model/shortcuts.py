"""Marks what is done for speed alone, so that a test can switch it all off and compare the results."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

SHORTCUTS: dict[Callable[..., Any], object] = {}
"""Each marked function, with what it returns when it gives up."""


def shortcut(*, gives_up: object) -> Callable[[Function], Function]:
    """Whenever the function returns `gives_up`, its caller takes the exact path."""

    def mark(function: Function) -> Function:
        SHORTCUTS[function] = gives_up
        return function

    return mark
