"""An entry that `init` proposes for the config file."""

from dataclasses import dataclass, field
from enum import Enum

from kube_rehearse.model.values import Json


class Source(Enum):
    """What an entry is made from, in the order of the file."""

    CLUSTER = "cluster"
    KUSTOMIZATION = "kustomization"
    CHART = "chart"
    FOLDER = "manifest folder"


@dataclass(eq=False)
class Proposal:
    """With an obstacle it is left out, and its keys, if any, are written as a comment."""

    source: Source
    name: str
    keys: Json = field(default_factory=dict)
    obstacle: str = ""
    remarks: list[str] = field(default_factory=list)
    needs_download: bool = False
