"""Times input past each limit, and input that is large in one way: python -m benchmarks.limits"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

from benchmarks.extremes import LARGE, PAST_A_LIMIT
from benchmarks.timing import REHEARSE, cost_of

CHECK = (REHEARSE, "--kube-version", "1.34")
MEMORY_CAP = 1 << 30
SIZES = (2_500, 10_000)


def cost_in(folder, arguments, statuses):
    return cost_of(
        [*CHECK, *arguments],
        statuses=statuses,
        cwd=folder,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )


def refusals(wanted):
    print("| past the limit of | wall s | peak MB |\n| --- | --- | --- |")
    for name, (write, says) in PAST_A_LIMIT.items():
        if wanted in name:
            with tempfile.TemporaryDirectory() as folder:
                arguments = [*write(Path(folder)), "--fail-on", "warning"]
                wall, _, megabytes = cost_in(folder, arguments, (1, 2))
                done = subprocess.run([*CHECK, *arguments], cwd=folder, capture_output=True, text=True)
            if says not in done.stdout + done.stderr:
                raise SystemExit(f"{name}: expected {says!r} in\n{done.stdout}{done.stderr}")
            print(f"| {name} | {wall:.2f} | {megabytes:.0f} |", flush=True)


def growth(wanted):
    print("\n| large in | wall s for {:,} | for {:,} | peak MB |\n| --- | --- | --- | --- |".format(*SIZES))
    for name, write in LARGE.items():
        if wanted in name:
            costs = []
            for size in SIZES:
                with tempfile.TemporaryDirectory() as folder:
                    costs.append(cost_in(folder, write(Path(folder), size), (0, 1)))
            small, large = costs
            print(f"| {name} | {small.wall:.2f} | {large.wall:.2f} | {large.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the rows whose names hold this")
    only = parser.parse_args().only
    refusals(only)
    growth(only)
