"""`kubectl rehearse targets`"""

import json
from contextlib import ExitStack
from typing import Annotated

import typer

from kube_rehearse.cli.options import CONFIG_FLAG, Given, takes
from kube_rehearse.config.file import CONFIG_NAME
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import Target
from kube_rehearse.reports.common.escaping import printable


@takes(CONFIG_FLAG)
def targets(
    given: Given,
    output: Annotated[str, typer.Option("-o", "--output", metavar="FORMAT", help="text or json.")] = "text",
) -> None:
    """List the targets and clusters that --target can name, such as for a CI matrix."""
    if output not in ("text", "json"):
        raise CannotRunError(f"there is no output format {output!r}; choose from json, text")
    config = given.config()
    names = [*config.targets, *config.clusters] or _found_clusters()
    if not names and config.file is None:
        raise CannotRunError(
            f"there is no cluster here to follow, and no {CONFIG_NAME}; `kubectl rehearse init` writes one"
        )
    print(json.dumps(names) if output == "json" else "\n".join(map(printable, names)))


def _found_clusters() -> list[str]:
    from kube_rehearse.engine.followed_clusters import Repository

    with ExitStack() as cleanup:
        return [cluster.name for cluster, _ in Repository(cleanup).clusters([Target()])]
