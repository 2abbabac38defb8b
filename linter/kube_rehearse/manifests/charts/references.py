"""What the flags of a Helm command line refer to."""

import os
import re
from collections.abc import Iterable, Iterator

from kube_rehearse.model.targets import InputOptions

SETTINGS_SEPARATOR = re.compile(r"(?<!\\),")
_REPOSITORY_AND_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*(?<!\.tgz)")


def is_remote(options: InputOptions) -> bool:
    """As in Helm, a path that exists comes before `REPOSITORY/NAME`."""
    chart = options.chart
    if not chart or (os.path.exists(chart) and not options.chart_repo):
        return False
    if options.chart_repo or "://" in chart:
        return True
    named = _REPOSITORY_AND_NAME.fullmatch(chart)
    if named is None or not os.path.isdir(named[1]):
        return named is not None
    from kube_rehearse.remote.helm import helm_repositories

    # With a folder of that name, it is more likely a misspelt or deleted chart.
    return named[1] in helm_repositories()


def files_set_by(settings: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each key and path that `--set-file` flags hold."""
    for setting in settings:
        for pair in SETTINGS_SEPARATOR.split(setting):
            key, _, path = pair.partition("=")
            yield key, path
