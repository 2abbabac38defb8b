"""All that decides what a chart renders, but for the cluster's state."""

from pathlib import Path
from typing import Literal, NamedTuple

from kube_rehearse.model.helm import Release
from kube_rehearse.model.values import Json, Unknown


class ChartFile(NamedTuple):
    """A values file, by its path within the chart."""

    name: str
    optional: bool = False


class ValuesFile(NamedTuple):
    """A values file that has been read. A finding may point into `path`."""

    path: str
    data: bytes


Values = Json | Unknown | ChartFile | ValuesFile
"""A mapping may hold `Unknown` values. An `Unknown` by itself is a whole file that cannot be seen."""

Reuse = Literal["reset", "reuse", "reset-then-reuse", "reuse-if-none-given"]


class ChartRequest(NamedTuple):
    chart: Path
    """A folder or an archive."""
    label: str
    """How messages and locations name the chart."""
    release: Release
    values: tuple[Values, ...] = ()
    """Later ones win."""
    settings: tuple[tuple[str, str], ...] = ()
    """Flags of the `--set` family without their dashes, such as `("set-string", "tag=1")`."""
    default_values: tuple[Values, ...] = ()
    """Merged, they take the place of the chart's values.yaml, as Flux's `valuesFiles` do."""
    reuse: Reuse = "reset"
    """What an upgrade does with the values of the revision that it starts from."""
    include_crds: bool = True
    plain_template: bool = False
    """As Argo CD runs it: never an upgrade, `lookup` finds nothing, and helm adds its own API versions."""
    kube_version: str = ""
    """This and `api_versions` are the state's, unless given."""
    api_versions: tuple[str, ...] | None = None
    version: str = ""
    """Takes the place of the version in Chart.yaml."""
    skip_schema_validation: bool = False
    skip_tests: bool = False
    post_renderer: tuple[str, ...] = ()
    """The program or plugin, and its arguments. It runs code, so it must never come from a repository."""
    may_leave_repository: bool = False
    """Its links and `file://` dependencies may lead anywhere, as they may for the user's own helm."""
    cacheable: bool = False
    """True allows the disk cache: no value came from a Secret or a pipe, and there is no `--no-cache`."""
