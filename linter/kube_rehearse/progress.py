"""One line on the terminal that says what a long run is doing."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_QUIET_SECONDS = 0.5
_CLEAR_LINE = "\r\x1b[K"

_doing = ""


def show_progress(doing: str) -> None:
    global _doing
    _doing = doing


@contextmanager
def progress_line() -> Iterator[None]:
    """A short run shows nothing, and so does one whose stderr is no terminal."""
    if not sys.stderr.isatty() or not hasattr(signal, "setitimer"):
        yield
        return
    started = time.monotonic()
    usual = signal.signal(
        signal.SIGALRM, lambda *_: _paint(f"{_doing}... {time.monotonic() - started:.0f} s")
    )
    signal.setitimer(signal.ITIMER_REAL, _QUIET_SECONDS, _QUIET_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
        _paint("")


def _paint(text: str) -> None:
    with suppress(OSError):
        os.write(sys.stderr.fileno(), (_CLEAR_LINE + text).encode())
