"""`kubectl rehearse init`"""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated

import typer

from kube_rehearse.config.file import CONFIG_NAME
from kube_rehearse.discovery.config_text import config_text
from kube_rehearse.discovery.proposed_config import ProposedConfig, propose_config
from kube_rehearse.files import write_atomically
from kube_rehearse.model.display import count, some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.progress import progress_line, show_progress
from kube_rehearse.reports.common.escaping import printable


def init(
    stdout: Annotated[bool, typer.Option("--stdout", help="Print the file, and write nothing.")] = False,
) -> None:
    """Find the clusters and applies of this repository, and write a first .rehearse.yaml."""
    _refuse_to_overwrite(stdout)
    with progress_line():
        show_progress("Looking through the repository")
        found = propose_config()
    for line in _account(found):
        print(printable(line), file=sys.stderr)
    if not found.entries:
        raise CannotRunError(f"found nothing to rehearse in this folder, so {CONFIG_NAME} was not written")
    if stdout:
        print(config_text(found), end="")
        return
    _refuse_to_overwrite(stdout)
    write_atomically(CONFIG_NAME, config_text(found).encode())
    print(
        f"Wrote {CONFIG_NAME}. Look it over, then run `kubectl rehearse --offline`.",
        file=sys.stderr,
    )


def _refuse_to_overwrite(stdout: bool) -> None:
    if not stdout and os.path.lexists(CONFIG_NAME):
        raise CannotRunError(
            f"{CONFIG_NAME} already exists; `init --stdout` prints a new one to compare it with"
        )


def _account(found: ProposedConfig) -> Iterator[str]:
    if sources := Counter(target.source.value for target in found.entries):
        yield f"Found {', '.join(count(number, source) for source, number in sources.items())}."
    left_out = defaultdict(list)
    for one in found.left_out:
        left_out[one.source.value, one.obstacle].append(one.name)
    for (source, obstacle), names in left_out.items():
        yield f"Left out {count(len(names), source)} ({some(names, 3)}): {obstacle}."
    if names := [one.name for one in found.entries if one.needs_download]:
        yield f"Some charts lack their dependencies ({some(names, 3)}): run `kubectl rehearse pull` first."
