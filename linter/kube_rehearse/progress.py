"""One line on the terminal that says what a long run is doing."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5
_CLEAR_LINE = "\r\x1b[K"

_doing = ""


def show_progress(doing: str) -> None:
    global _doing
    _doing = doing


@contextmanager
def progress_line() -> Iterator[None]:
    """A short run shows nothing, and so does one whose stderr is no terminal."""
    if not sys.stderr.isatty():
        yield
        return
    import threading

    finished, started = threading.Event(), time.monotonic()

    def repaint() -> None:
        while not finished.wait(_QUIET_SECONDS):
            print(
                f"{_CLEAR_LINE}{_doing}... {time.monotonic() - started:.0f} s",
                end="",
                file=sys.stderr,
                flush=True,
            )

    painter = threading.Thread(target=repaint, daemon=True)
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
