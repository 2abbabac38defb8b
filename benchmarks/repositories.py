"""Times pull requests to whole Flux repositories: python -m benchmarks.repositories"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.gitops_fleet import write_gitops_fleet
from benchmarks.timing import REHEARSE, cost_of, median, print_table

SIZES = (200, 2000)


class Row(NamedTuple):
    command: list
    folder: Path
    beside: str | None = None
    is_warm: bool = False
    environment: tuple = ()


def check(archives, *command):
    return [
        REHEARSE,
        *(command or ("--base", "HEAD~1")),
        "--kube-version",
        "1.34",
        "--chart-archives",
        archives,
    ]


def generated_rows(work, all_changed):
    rows = {}
    for what, is_warm in (("one changed, second run", True), ("all changed, empty cache", False))[
        : 1 + all_changed
    ]:
        for size in SIZES:
            top = write_gitops_fleet(work / f"{size}-{is_warm}", size, 1 if is_warm else size)
            beside = f"{SIZES[0]} applications, {what}" if size != SIZES[0] else None
            rows[f"{size} applications, {what}"] = Row(check(top.parent / "archives"), top, beside, is_warm)
    if all_changed and shutil.which("taskset"):
        name = f"{SIZES[0]} applications, all changed, empty cache"
        rows[f"{name}, one core"] = rows[name]._replace(
            command=["taskset", "-c", "0", *rows[name].command], beside=name
        )
    return rows


def checkout_rows(top, archives, flux_path):
    """The checkout's last commit is the pull request."""
    peer = f"{top.name}: flux-local diff ks"
    rows = {}
    if flux_path and shutil.which("flux-local"):
        rows[peer] = Row(
            ["flux-local", "diff", "ks", "-A", "--path", flux_path, "--branch-orig", "HEAD~1"], top
        )
    as_hook = (("PRE_COMMIT_FROM_REF", "HEAD~1"),)
    return rows | {
        f"{top.name}: empty cache": Row(check(archives), top, peer),
        f"{top.name}: second run": Row(check(archives), top, peer, is_warm=True),
        f"{top.name}: as a hook": Row(check(archives, "pre-commit"), top, peer, True, as_hook),
    }


def cost_with_cache(row, cache):
    if not row.is_warm:
        shutil.rmtree(cache, ignore_errors=True)
    environment = {**os.environ, **dict(row.environment), "XDG_CACHE_HOME": str(cache)}
    return cost_of(row.command, statuses=(0, 1), cwd=row.folder, env=environment, stderr=subprocess.DEVNULL)


def measure(rows, work, runs):
    """Taking turns spreads any drift of the machine over all rows."""
    caches = {name: work / f"cache-{index}" for index, name in enumerate(rows)}
    for name, row in rows.items():
        if row.is_warm:
            cost_with_cache(row, caches[name])
    turns = [{name: cost_with_cache(row, caches[name]) for name, row in rows.items()} for _ in range(runs)]
    return {name: median(turn[name] for turn in turns) for name in rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--no-all-changed", dest="all_changed", action="store_false", help="leave out the slow rows"
    )
    parser.add_argument(
        "--checkout", type=Path, action="append", help="a repository of your own, in place of ours"
    )
    parser.add_argument("--chart-archives", type=Path, help="the charts of the checkouts")
    parser.add_argument("--flux-path", help="the root of the checkouts, for flux-local")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        rows = {} if options.checkout else generated_rows(Path(work), options.all_changed)
        for top in options.checkout or ():
            rows |= checkout_rows(top, (options.chart_archives or Path(work)).resolve(), options.flux_path)
        costs = measure(rows, Path(work), options.runs)
    print_table(costs, {name: row.beside for name, row in rows.items()})


if __name__ == "__main__":
    main()
