"""Gives a render's objects, problems and comments places in the chart, in place of those in helm's output."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass

from kube_rehearse.manifests.charts.invocation import Invocation
from kube_rehearse.manifests.charts.lines.tracing import Rendered, Tracer
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest


@dataclass(slots=True, eq=False)
class ChartOrigin:
    tracer: Tracer
    rendered: Rendered | None = None
    """None for an object that only the release's stored manifest has."""

    @property
    def file(self) -> str:
        return self.tracer.file_of(self.template).file

    @property
    def template(self) -> str | None:
        return self.rendered.origin.template if self.rendered else None

    def locate(self, path: FieldPath) -> Location:
        return self.tracer.locate(self.rendered, path) if self.rendered else self.tracer.file_of(None)


def place_in_chart(found: Input, invocation: Invocation) -> ChartOrigin:
    """Returns the origin of the chart as a whole."""
    tracer, ranks = Tracer(invocation), Counter[tuple[str | None, str]]()
    objects = []
    for index, manifest in enumerate(found.manifests):
        assert isinstance(manifest.origin, TextOrigin)
        group = manifest.origin.template, manifest.body["kind"]
        objects.append(Rendered(manifest.origin, ranks[group]))
        ranks[group] += 1
        found.manifests[index] = Manifest(manifest.body, ChartOrigin(tracer, objects[-1]))
    objects.sort(key=lambda one: one.origin.document.line)

    def moved(place: Location) -> Location:
        index = bisect_right(objects, place.line - 1, key=lambda one: one.origin.document.line) - 1
        path = _path_at(objects[index].origin, place) if index >= 0 else None
        return tracer.locate(objects[index], path) if path else tracer.file_of(place.template)

    def in_template(place: Location) -> Location:
        return next((one for one in place.related if one.label == "the template"), place)._replace(related=())

    found.problems = [problem._replace(location=moved(problem.location)) for problem in found.problems]
    found.ignore_comments = [(in_template(moved(place)), text) for place, text in found.ignore_comments]
    return ChartOrigin(tracer)


def _path_at(origin: TextOrigin, place: Location) -> FieldPath | None:
    """Of the field that is written on a line of helm's output."""
    from kube_rehearse.manifests.syntax.nodes import root_of

    document = origin.document
    entries = root_of(document.text, document.grammar).walk()
    line = place.line - 1 - document.line
    paths = [path for path, entry in entries if entry.pointed_at.place.line == line]
    found = next((path for path in paths if isinstance(path[-1], str)), next(iter(paths), None))
    return found[len(origin.path) :] if found and origin.template == place.template else None
