"""A forked copy of the process works on the items of a long list that the caller has not reached yet.

The caller never waits for the copy, and does whatever it has not done. So a busy machine, or a copy that
fails, costs only the gain.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Generic, NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROOM = 64 << 20
"""For results. The copy stops when it is full."""
_BATCHES = 256
_STRETCH = 32
"""The caller starts on a stretch of batches from the front, and the copy from the end. Where they meet,
the copy moves on to the next stretch, while the caller takes its results."""

_may_fork = False
_is_at_work = False


def allow_forking() -> None:
    """For a program that owns its process: a library must not fork its host."""
    global _may_fork
    _may_fork = True


def is_at_work() -> bool:
    """Whether there is a copy. There is one at a time."""
    return _is_at_work


def _note_work(is_at_work: bool) -> None:
    global _is_at_work
    _is_at_work = is_at_work


@contextmanager
def worked_ahead(
    work: Callable[[Item], Result | None], items: Sequence[Item], *, pays: bool
) -> Iterator[Callable[[int], Result | None]]:
    """Gives a function of an index: the result of `work`, or None if the caller must see to that item.

    Indexes are asked for in rising order. Of all that `work` does, only its result comes back.
    """
    with ExitStack() as stack:
        copy = None
        if pays and len(items) > 1 and not _is_at_work and _has_spare_core():
            _note_work(True)
            stack.callback(_note_work, False)
            with suppress(OSError):
                copy = _Copy(work, items, stack)
        yield copy.result_at if copy else lambda _index: None


def _has_spare_core() -> bool:
    """Forking is safe only on Linux, and only while no other thread can hold a lock."""
    if not _may_fork or sys.platform != "linux":
        return False
    threading = sys.modules.get("threading")
    return len(os.sched_getaffinity(0)) > 1 and (threading is None or threading.active_count() == 1)


class _Copy(Generic[Item, Result]):
    """It appends a batch's results to shared memory, and then notes where they are.

    A checksum tells a finished batch, as some processors show writes to other cores out of order.
    """

    def __init__(
        self, work: Callable[[Item], Result | None], items: Sequence[Item], stack: ExitStack
    ) -> None:
        import mmap
        import pickle
        import zlib

        self._dumps, self._loads, self._checksum = pickle.dumps, pickle.loads, zlib.crc32
        self._size = -(-len(items) // _BATCHES)
        self._batches = [items[start : start + self._size] for start in range(0, len(items), self._size)]
        self._starts, self._ends, self._checksums, self._reached = (
            memoryview(mmap.mmap(-1, 8 * count)).cast("q") for count in (_BATCHES, _BATCHES, _BATCHES, 1)
        )
        self._shared = stack.enter_context(mmap.mmap(-1, _ROOM))
        self._number = -1
        self._results: list[Result | None] = []
        caller = os.getpid()
        # Ctrl-C must neither unwind the copy into the caller's code, nor come before we can end the copy.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            self._pid = os.fork() or self._work_ahead(work, caller)
            stack.callback(self._end)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def result_at(self, index: int) -> Result | None:
        number, position = divmod(index, self._size)
        if number != self._number:
            self._number, self._results = number, self._results_of(number)
        return self._results[position] if self._results else None

    def _results_of(self, number: int) -> list[Result | None]:
        # The caller would also be at the next batch before the copy was done with it.
        self._reached[0] = number + 2
        data = self._shared[self._starts[number] : self._ends[number]]
        if not data or self._checksum(data) != self._checksums[number]:
            return []
        results: list[Result | None] = self._loads(data)
        return results

    def _work_ahead(self, work: Callable[[Item], Result | None], caller: int) -> NoReturn:
        try:
            for number in sorted(range(len(self._batches)), key=lambda n: (n // _STRETCH, -n)):
                if number >= self._reached[0] and os.getppid() == caller:
                    data = self._dumps(list(map(work, self._batches[number])), -1)
                    self._starts[number], self._checksums[number] = self._shared.tell(), self._checksum(data)
                    self._shared.write(data)
                    self._ends[number] = self._shared.tell()
        finally:
            os._exit(0)

    def _end(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
