"""`kubectl rehearse targets`"""

import json
from typing import Annotated

import typer

from kube_rehearse.cli.options import CONFIG_FLAG, Given, takes
from kube_rehearse.config.file import CONFIG_NAME
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.reports.common.escaping import printable


@takes(CONFIG_FLAG)
def targets(
    given: Given,
    output: Annotated[str, typer.Option("-o", "--output", metavar="FORMAT", help="text or json.")] = "text",
) -> None:
    """List the configured targets, such as for a CI matrix."""
    config = given.config()
    if config.file is None:
        raise CannotRunError(f"there is no {CONFIG_NAME} here; `kubectl rehearse init` writes one")
    if output not in ("text", "json"):
        raise CannotRunError(f"there is no output format {output!r}; choose from json, text")
    print(json.dumps(list(config.targets)) if output == "json" else "\n".join(map(printable, config.targets)))
