import os
import signal
import sys
import threading

import pytest

from kube_rehearse import second_core
from kube_rehearse.second_core import worked_ahead
from tests.support.second_core import copy_does_everything

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def results_of(work, count):
    with worked_ahead(work, range(count), pays=True) as result_at:
        return [result_at(index) for index in range(count)]


@pytest.mark.parametrize("count", [2, 100, 101, 1234])
def test_each_result_comes_back_at_its_index(count):
    with copy_does_everything():
        assert results_of(lambda number: -number, count) == [-number for number in range(count)]


@pytest.mark.parametrize("failure", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL), sys.exit])
def test_what_a_failing_copy_leaves_is_the_callers(failure):
    with copy_does_everything():
        results = results_of(lambda number: failure() if number == 2 else number, 5)
    assert results == [None, None, None, 3, 4]


def test_what_does_not_fit_the_shared_memory_is_the_callers(monkeypatch):
    monkeypatch.setattr(second_core, "_ROOM", 2500)
    with copy_does_everything():
        assert results_of(lambda _: "x" * 1000, 4) == [None, None, "x" * 1000, "x" * 1000]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_the_caller_does_not_wait_and_an_interrupt_ends_the_copy(monkeypatch):
    monkeypatch.setattr(second_core, "_has_spare_core", lambda: True)
    reader, writer = os.pipe()

    def hang(_item):
        os.write(writer, b"%d" % os.getpid())
        signal.pause()

    with pytest.raises(KeyboardInterrupt), worked_ahead(hang, [1, 2], pays=True) as result_at:
        copy = int(os.read(reader, 20))
        assert result_at(1) is None
        raise KeyboardInterrupt
    with pytest.raises(ProcessLookupError):
        os.kill(copy, 0)
    os.close(reader)
    os.close(writer)


def test_neither_a_library_nor_a_process_with_threads_forks(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: {0, 1})
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("it forked"))
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    assert results_of(str, 2) == [None, None]
    monkeypatch.setattr(second_core, "_may_fork", True)
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert results_of(str, 2) == [None, None]


def test_a_fork_that_is_refused_costs_nothing(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with copy_does_everything():
        assert results_of(str, 2) == [None, None]
