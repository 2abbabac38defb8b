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


def print_table(costs, besides):
    """`besides` names the row that each is compared with, if any."""
    print("| work | wall s | CPU s | peak MB | wall time beside |\n| --- | --- | --- | --- | --- |")
    for name, (wall, cpu, megabytes) in costs.items():
        beside = besides[name]
        ratio = f"{wall / costs[beside].wall:.2f} x {beside}" if beside in costs else ""
        print(f"| {name} | {wall:.3f} | {cpu:.3f} | {megabytes:.0f} | {ratio} |")
