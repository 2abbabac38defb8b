"""What formats for code hosts share: a finding's text, its file in the repository, and its identity."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.report import Report
from kube_rehearse.reports.common.escaping import printable


class Placed(NamedTuple):
    finding: Finding
    target: str | None
    places: list[Location]
    """Never empty, as code hosts drop what has no file. Paths start from the top of the repository."""
    fingerprint: str
    """It stays the same when lines move."""


def placed_findings(report: Report) -> Iterator[Placed]:
    seen: Counter[str] = Counter()
    top = _top_of_repository()
    relative = cache(lambda file: Path(os.path.relpath(os.path.realpath(file), top)).as_posix())
    for result in report.results:
        manifests = result.rehearsal.input.manifests
        anywhere = Location(manifests[0].origin.file if manifests else ".")
        for finding in result.findings:
            places = [
                _in_repository(place, relative(place.file)) for place in finding.locations or [anywhere]
            ]
            identity = repr((result.name, finding.rule, finding.object or places[0].file, finding.field))
            seen[identity] += 1
            digest = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
            yield Placed(finding, result.name, places, digest)


def full_text(finding: Finding) -> str:
    lines = [
        finding.message,
        *(f"{label}: {text}" if label else f"  {text}" for label, text in finding.details),
        f"fix: {finding.remedy}",
        *(f"$ {command}" for command in finding.commands),
    ]
    return "\n".join(map(printable, lines))


def _in_repository(place: Location, path: str) -> Location:
    if place.file == "<stdin>":
        return Location(place.template or "stdin")
    return Location(path, place.line, place.column, place.length)


def _top_of_repository() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
