"""The time that a CRD's patterns and rules may take on one object, all together."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, process_time

MOST_SECONDS = 1.0
TOO_COSTLY = "objects for which a CRD's patterns or rules cost too much"
"""How the report names what these limits leave unchecked."""

# Validators are compiled once and call back without any context of ours, so the start is kept here.
_started: ContextVar[tuple[float, float] | None] = ContextVar("started", default=None)


class TooCostlyError(Exception):
    pass


class OutOfTimeError(TooCostlyError):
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
        raise OutOfTimeError
