"""What a fix is given, and what it yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kube_rehearse.fixing.edits import Edit
from kube_rehearse.manifests.kustomize.tree import Layer
from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.paths import FieldPath, format_path, translate
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.steps import Step
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json

T = TypeVar("T")


class Case(NamedTuple):
    """A finding that is not silenced, with the apply that it is about."""

    finding: Finding
    rehearsal: Rehearsal
    input: InputOptions
    reported: list[Finding]
    """All the findings of this apply."""
    kustomizations: Callable[[], list[Layer]]
    """Reads those that the input names, with the edits made so far."""
    memo: dict[object, Any]
    """Shared by all the cases of this apply."""

    def once(self, compute: Callable[[Rehearsal], T]) -> T:
        """For what takes a pass over all objects, which each of their findings must not repeat."""
        if compute not in self.memo:
            self.memo[compute] = compute(self.rehearsal)
        result: T = self.memo[compute]
        return result

    @property
    def steps(self) -> list[tuple[Step, Manifest]]:
        steps = self.rehearsal.steps_by_object.get(self.finding.object, ()) if self.finding.object else ()
        return [(step, step.manifest) for step in steps if step.manifest]

    def points_at(self, place: Location) -> bool:
        """A finding's own places may have gained labels."""
        return any(
            (one.file, one.line, one.column) == (place.file, place.line, place.column)
            for one in self.finding.locations
        )

    def refused(self, reason: Reason) -> Iterator[tuple[Step, Manifest, Refusal]]:
        """The refusals that the finding explains."""
        for step, manifest in self.steps:
            for refusal in step.refusals:
                if refusal.reason is reason and format_path(refusal.path) == self.finding.field:
                    yield step, manifest, refusal


def as_written(step: Step, manifest: Manifest, path: FieldPath) -> FieldPath:
    """A path into the stored object, as a path into the manifest."""
    return translate(path, step.after or manifest.body, manifest.body)


def place_of(step: Step, manifest: Manifest, path: FieldPath) -> Location:
    return manifest.origin.locate(as_written(step, manifest, path))


class NewKustomization(NamedTuple):
    folder: str
    files: dict[Path, bytes]
    builds: dict[Manifest, Json]
    """What its patches must make of these objects."""


@dataclass(frozen=True, slots=True, eq=False)
class Proposal:
    finding: Finding
    summary: str
    """What it does, as an order: "keep the live selector"."""
    edits: dict[Manifest, list[Edit]] = field(default_factory=dict)
    caution: str = ""
    """How it changes behaviour. It then needs --unsafe."""
    obstacle: str = ""
    """Why it cannot be made."""
    commands: tuple[str, ...] = ()
    """Quoted shell lines for the user to run."""
    kustomization: NewKustomization | None = None
