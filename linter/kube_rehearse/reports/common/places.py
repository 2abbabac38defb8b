"""What formats for code hosts share: a finding's text, its file in the repository, and its identity."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kube_rehearse.model.findings import Finding, Location
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse.reports.common.repository import Repository


class Placed(NamedTuple):
    finding: Finding
    target: str | None
    places: list[Location]
    """Lines of the repository's files, with paths from its top. Empty only if it has no file at all."""
    fingerprint: str
    """It stays the same when lines move."""


def placed_findings(report: Report) -> Iterator[Placed]:
    """Code hosts drop a finding whose file they do not have, so it gets the nearest one that they do."""
    import hashlib

    seen: Counter[str] = Counter()
    repository = Repository()
    for result in report.results:
        stand_in: list[Location] = []
        for finding in result.findings:
            found = [repository.place_of(location) for location in finding.locations]
            places = list(dict.fromkeys(filter(None, found)))
            if not places:
                places = stand_in = stand_in or _stand_in(result, repository)
            about = finding.object or next((place.file for place in places), None)
            identity = repr((result.name, finding.rule, about, finding.field))
            seen[identity] += 1
            digest = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
            if found and found[0] is None:
                real = finding.locations[0]
                finding = finding._replace(message=f"{finding.message} (at {real.file}:{real.line})")
            yield Placed(finding, result.name, places, digest)


def full_text(finding: Finding) -> str:
    lines = [
        finding.message,
        *(f"{label}: {text}" if label else f"  {text}" for label, text in finding.details),
        *(["The base has this finding too."] if finding.is_new is False else []),
        f"fix: {finding.remedy}",
        *(f"$ {command}" for command in finding.commands),
    ]
    return "\n".join(map(printable, lines))


def is_in_packaged_chart(place: Location) -> bool:
    """Then it has a template's name, but no line that the user could open."""
    is_loose = place.file == "<stdin>" or (os.path.isfile(place.file) and not place.file.endswith(".tgz"))  # noqa: PTH113
    return place.template is not None and not is_loose


def described(place: Location) -> str:
    return printable(f"{place.file}:{place.line}" + (f" ({place.label})" if place.label else ""))


def _stand_in(result: TargetResult, repository: Repository) -> list[Location]:
    origins = (manifest.origin for manifest in result.rehearsal.input.manifests)
    places = (repository.place_of(Location(one.file, template=one.template)) for one in origins)
    place = next(filter(None, places), None) or repository.any_place()
    return [place] if place else []
