"""Manifests, and where they came from."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json

IGNORE_COMMENT = "# rehearse-ignore"


class Origin(Protocol):
    """The text that an object was read from. Positions are worked out only when asked for."""

    @property
    def file(self) -> str: ...

    @property
    def template(self) -> str | None:
        """The chart file that Helm's `# Source:` comment names."""

    def locate(self, path: FieldPath) -> Location:
        """Where a field of the manifest is written, or else its nearest ancestor."""


@dataclass(slots=True, eq=False)
class Manifest:
    """One object of the input. Its `apiVersion` and `kind` are strings; anything else may be wrong."""

    body: Json
    origin: Origin


class ReadProblem(NamedTuple):
    """Something wrong with the text of the input, reported by the rule that `rule` names."""

    rule: str
    severity: Severity
    message: str
    remedy: str
    location: Location
    only_if_validated: bool = False
    """Only the client's own validation refuses it, which --validate=false and the controllers skip."""

    def __str__(self) -> str:
        return f"{self.location.file}:{self.location.line}: {self.message}"


class Omission(NamedTuple):
    """Something that the user asked to have compared, and that was not. `not-rehearsed` reports it."""

    cause: str
    remedy: str
    location: Location | None = None


@dataclass(slots=True)
class Input:
    """Everything that one apply is given, in the order given."""

    manifests: list[Manifest] = field(default_factory=list)
    problems: list[ReadProblem] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    unchecked: dict[str, list[ObjectId]] = field(default_factory=dict)
    """Lesser gaps, as in `Rehearsal.unchecked`."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Files that hold no manifests, each with what it is."""
    ignore_comments: list[tuple[Location, str]] = field(default_factory=list)
    """The line that each applies to, and its text after the marker."""
    unstable: dict[Manifest, list[FieldPath]] = field(default_factory=dict)
    """The fields that came out differently when a chart was rendered twice."""
    uses_lookup: bool = False
    """The chart reads the cluster, which it cannot do while it is only rendered."""
    chart_size: int = 0
    """The compressed bytes that the chart's own files add to a release record."""

    def extend(self, more: "Input") -> None:
        """Add what was read from further files."""
        self.manifests += more.manifests
        self.problems += more.problems
        self.omissions += more.omissions
        for what, objects in more.unchecked.items():
            self.unchecked.setdefault(what, []).extend(objects)
        self.skipped |= more.skipped
        self.ignore_comments += more.ignore_comments

    @property
    def first_error(self) -> ReadProblem | None:
        return next((problem for problem in self.problems if problem.severity is Severity.ERROR), None)
