"""Measures whole processes."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

REHEARSE = Path(sys.executable).with_name("kubectl-rehearse")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost_of(command, *, statuses=(0,), **options):
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
