"""The time that a CRD's patterns and rules may take on one object, all together."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, process_time

MOST_SECONDS = 1.5

# Validators are compiled once and call back without any context of ours, so the start is kept here.
_started: ContextVar[tuple[float, float] | None] = ContextVar("started", default=None)


class TooCostlyError(Exception):
    pass


@contextmanager
def limited_time() -> Iterator[None]:
    token = _started.set((monotonic(), process_time()))
    try:
        yield
    finally:
        _started.reset(token)


def check_time() -> None:
    started = _started.get()
    # The wall clock is far cheaper to read, but a busy machine must not change a verdict.
    if started and monotonic() - started[0] > MOST_SECONDS and process_time() - started[1] > MOST_SECONDS:
        raise TooCostlyError
