"""What a repository has decided about findings."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kube_rehearse.model.findings import Location, Severity


@dataclass(frozen=True, slots=True, eq=False)
class Ignore:
    """Silences the findings that match all that it states. `object` and `path` are globs."""

    rules: tuple[str, ...]
    reason: str
    written_at: Location
    object: str | None = None
    path: str | None = None
    line: int | None = None
    target: str | None = None


class IdleIgnore(NamedTuple):
    """One that silences nothing."""

    ignore: Ignore
    fault: str = ""
    """What is wrong with it; empty if it only found nothing to silence."""


Fingerprint = tuple[str, ...]
"""What identifies a finding wherever its lines move: target, rule, severity, subject and field."""


@dataclass(frozen=True, slots=True)
class Policy:
    severities: dict[str, Severity | None] = field(default_factory=dict)
    """By rule; None turns it off."""
    ignores: tuple[Ignore, ...] = ()
    baseline: tuple[Fingerprint, ...] = ()
    root: str = "."
    """The folder that the paths in a baseline start from."""
    whole: bool = False
    """Every configured target is in this run, so an ignore that matches nothing is unused."""
