"""What changed for an application, and where in the repository that is written."""

import os
from collections.abc import Iterator

from kube_rehearse.following.graph import Node
from kube_rehearse.following.likeness import substance_of
from kube_rehearse.following.trees import Tree
from kube_rehearse.model.changes import changes
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Manifest
from kube_rehearse.remote.store import ChartReference

_OF_THE_CHART = {"chart", "chartRef", "ref", "targetRevision", "version"}


def cause_of(node: Node, old: Node | None) -> str:
    """The charts that it gets in another version."""
    if old is None:
        return ""
    bumped = (one for one in node.application.charts if one not in old.application.charts)
    return ", ".join(
        f"{one.name} {one.version_or_range}".strip() for one in bumped if isinstance(one, ChartReference)
    )


def place_of(
    node: Node, old: Node | None, work: Tree, base: Tree | None, deleted: str = ""
) -> Location | None:
    """The line that changed, else the application, else the nearest application above it with a file here.

    For something that is `deleted`, only a file that had its name can be the cause.
    """
    changed = _changed_lines(node, old, work, base, deleted) if old and base else ()
    if place := next((one for one in changed if work.holds(one.file)), None):
        return place._replace(label="the line that changed")
    places = (one.manifest.origin.locate(("metadata", "name")) for one in node.lineage())
    return next((one._replace(label="the application") for one in places if work.holds(one.file)), None)


def _changed_lines(node: Node, old: Node, work: Tree, base: Tree, deleted: str) -> Iterator[Location]:
    """A chart's version comes first, as it changes the most."""
    fields = sorted(_changed_fields(node, old), key=lambda field: _OF_THE_CHART.isdisjoint(field[1][:5]))
    yield from (manifest.origin.locate(path) for manifest, path in fields if "values" not in path)
    for file in base.changed.within(node.application.paths):
        now, was = work.text_of(file), base.text_of(file)
        if now and (not deleted or now.count(deleted) < was.count(deleted)):
            pairs = enumerate(zip(now.splitlines(), was.splitlines(), strict=False), 1)
            last = min(len(now.splitlines()), len(was.splitlines()) + 1)
            number = next((number for number, (line, old_line) in pairs if line != old_line), last)
            yield Location(os.path.normpath(work.top / file), number)
    yield from (manifest.origin.locate(path) for manifest, path in fields)


def _changed_fields(node: Node, old: Node) -> Iterator[tuple[Manifest, FieldPath]]:
    """Of the application, and of the sources and ConfigMaps that it uses."""
    was = {id_of(one.body): one for its in old.application.surroundings.answers.values() for one in its}
    used = (one for its in node.application.surroundings.answers.values() for one in its)
    for new, before in ((node.manifest, old.manifest), *((one, was.get(id_of(one.body))) for one in used)):
        if before:
            yield from ((new, one.path) for one in changes(substance_of(before.body), substance_of(new.body)))
