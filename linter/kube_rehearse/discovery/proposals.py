"""What discovery has to say of each thing that it finds."""

from dataclasses import dataclass, field
from enum import Enum

from kube_rehearse.model.values import Json


class Source(Enum):
    """What a target is made from, in the order of the file."""

    ARGO = "Argo CD Application"
    FLUX = "Flux Kustomization"
    KUSTOMIZATION = "kustomization"
    CHART = "chart"
    FOLDER = "manifest folder"


@dataclass(eq=False)
class Proposal:
    """A target. With an obstacle it is left out, and its keys, if any, are written as a comment."""

    source: Source
    name: str
    keys: Json = field(default_factory=dict)
    obstacle: str = ""
    remarks: list[str] = field(default_factory=list)
    after: list["Proposal"] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """The folders that it accounts for, even if it is left out."""
