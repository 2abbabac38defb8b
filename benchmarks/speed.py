"""Times every rule beside kubeconform's schema check, on the same files: python -m benchmarks.speed"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.fleet import write_fleet
from benchmarks.timing import REHEARSE, cost_of, median, print_table
from kube_rehearse_schemas.openapi import published_kinds, schema_of

VERSION = (1, 34)
APPS = 2000
EMPTY = Path(__file__).parents[1] / "fixtures/empty-cluster.json"


class Row(NamedTuple):
    command: list
    beside: str | None = None
    statuses: tuple = (0,)


def strict(schema):
    """As kubeconform wants it: standing alone, and closed to unknown fields."""
    result = {key: schema[key] for key in ("type", "required", "enum") if key in schema}
    result |= {key: strict(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    if "properties" in schema:
        result["properties"] = {name: strict(child) for name, child in schema["properties"].items()}
        result["additionalProperties"] = False
    return result


def kubeconform(work):
    (work / "schemas").mkdir()
    for api_version, kind in published_kinds(VERSION):
        group, _, version = api_version.rpartition("/")
        if group != "apiextensions.k8s.io":  # its schema holds itself
            name = "-".join(filter(None, (kind.lower(), group.split(".")[0], version)))
            (work / "schemas" / f"{name}.json").write_text(
                json.dumps(strict(schema_of(VERSION, api_version, kind)))
            )
    return [
        "kubeconform",
        "-strict",
        "-schema-location",
        f"{work}/schemas/{{{{.ResourceKind}}}}{{{{.KindSuffix}}}}.json",
    ]


def check(manifests, *state):
    return [REHEARSE, "--kube-version", "1.34", "-R", "-f", manifests, *state]


def snapshot_of(manifests, file):
    cost_of(check(manifests, "--snapshot", EMPTY, "--assume-complete", "--save-state", file))
    return file


def rows(work, fleet, large):
    before = fleet / "before" if fleet else write_fleet(work / "before", APPS, released=False)
    after = fleet / "after" if fleet else write_fleet(work / "after", APPS)
    one = sorted(after.glob("*/*.yaml"))[1]
    peer = kubeconform(work)
    table = {
        "kubeconform": Row([*peer, after]),
        "offline": Row(check(after, "--offline"), "kubeconform"),
        "with a base": Row(check(after, "--base", before), "kubeconform"),
        "with a snapshot": Row(
            check(after, "--snapshot", snapshot_of(before, work / "s.json")), "kubeconform"
        ),
        "offline, server-side": Row(check(after, "--offline", "--server-side"), "kubeconform"),
        "offline, Helm 4": Row(check(after, "--offline", "--applier", "helm4"), "kubeconform"),
        "kubeconform, one file": Row([*peer, one]),
        "one file, with a base": Row(
            check(one, "--base", before / one.relative_to(after)), "kubeconform, one file"
        ),
    }
    variants = {
        "200 webhooks": {"webhooks": 200},
        "one namespace": {"one_namespace": True},
        "all with a finding": {"faulty": True},
    }
    for name, options in ({} if fleet else variants).items():
        table[name] = Row(check(write_fleet(work / name, APPS, **options), "--offline"), "offline", (0, 1))
    if large:
        old, new = (write_fleet(work / f"large-{n}", 10 * APPS, released=bool(n)) for n in range(2))
        table["100,000 objects"] = Row(
            check(new, "--snapshot", snapshot_of(old, work / "l.json")), "with a snapshot"
        )
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--fleet", type=Path, help="a folder with before/ and after/, in place of ours")
    parser.add_argument(
        "--no-large", dest="large", action="store_false", help="leave out the 100,000 objects"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        table = rows(Path(work), options.fleet, options.large)
        if not shutil.which("kubeconform"):
            print("kubeconform is not on PATH, so there is nothing to compare with.\n")
            table = {name: row for name, row in table.items() if not name.startswith("kubeconform")}
        # Taking turns spreads any drift of the machine over all rows.
        turns = [
            {name: cost_of(row.command, statuses=row.statuses) for name, row in table.items()}
            for _ in range(options.runs)
        ]
    costs = {name: median(turn[name] for turn in turns) for name in table}
    print_table(costs, {name: row.beside for name, row in table.items()})


if __name__ == "__main__":
    main()
