"""Puts the template's line, its helper's and the values line together, with the one to change first."""

import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from kube_rehearse.manifests.charts.files import VALUES_YAML
from kube_rehearse.manifests.charts.invocation import Invocation
from kube_rehearse.manifests.charts.lines.layout import Layout
from kube_rehearse.manifests.charts.lines.markers import MarkedRender, TemplateLine, existing_part
from kube_rehearse.manifests.charts.lines.templates import Keys, Templates
from kube_rehearse.manifests.charts.lines.values import Leaf, ValuesText, Wanted, feeding, leaves_of
from kube_rehearse.manifests.charts.request import ChartFile, ValuesFile
from kube_rehearse.manifests.files import is_pipe
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.findings import Location
from kube_rehearse.model.helm import is_in_crds_folder
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.secrets import names_credential
from kube_rehearse.model.values import Json, dig, dig_map
from kube_rehearse_schemas.openapi import NEWEST, schema_of

_MOST_NARROW_RENDERS = 5
_LONGEST_EXCERPT = 400
_USUAL_NAME = re.compile(r"[a-z0-9][a-z0-9.:-]{0,62}")


class Rendered(NamedTuple):
    """An object in helm's output."""

    origin: TextOrigin
    rank: int
    """How many objects of its kind its template gave before it."""


class Tracer:
    """One for each render. It costs nothing until a finding asks for a place."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._templates = Templates(invocation.chart.files)
        self.layout = Layout(invocation.chart, invocation.request.label)
        self._renders: dict[frozenset[str] | None, MarkedRender] = {}

    def file_of(self, template: str | None) -> Location:
        """The template as a whole."""
        source = self.layout.source(template) if template else None
        place = self._place(TemplateLine(source[1], 0)) if source else self.layout.whole
        return place._replace(template=template)

    def locate(self, rendered: Rendered, path: FieldPath) -> Location:
        origin = rendered.origin
        places = self._places(rendered, existing_part(origin.value, path) or ("kind",))
        first, *others = places or [self.file_of(origin.template)]
        return first._replace(template=origin.template, related=tuple(others))

    def _places(self, rendered: Rendered, path: FieldPath) -> list[Location]:
        origin = rendered.origin
        prefix, file = self.layout.source(origin.template or "") or ((), None)
        if file and is_in_crds_folder(origin.template):
            return self._in_plain_file(file, origin, path)
        has_files = self._invocation.chart.folders or self._values
        if not has_files or self.layout.is_gone() or not (found := self._key_line(rendered, path)):
            return []
        key_line, depth = found
        is_public = origin.locate(path).excerpt is not None
        wanted = Wanted(dig(origin.value, *path), path[depth:], prefix)
        lines = self._writing_lines(key_line, wanted, origin, path)
        line, leaf = self._fed_line(lines, wanted)
        place = self._place(line, is_public)
        if leaf is None:
            return self._with_helper(place, line, wanted.value)
        value = leaf.location._replace(label="the value that feeds it")
        is_packed = self.layout.on_disk(line.file) is None
        return (
            [value, place] if is_packed or _is_to_blame(leaf, wanted, origin.value, path) else [place, value]
        )

    def _fed_line(self, lines: list[TemplateLine], wanted: Wanted) -> tuple[TemplateLine, Leaf | None]:
        found = ((feeding(self._leaves, wanted, self._templates.keys_named(line)), line) for line in lines)
        scored = [(*fed, line) for fed, line in found if fed]
        _, leaf, line = max(scored, key=lambda one: one[0]) if scored else ((), None, lines[0])
        return line, leaf

    def _with_helper(self, place: Location, line: TemplateLine, value: object) -> list[Location]:
        helper, formats_it = self._templates.helper_line(line, value) or (None, False)
        if helper is None or self.layout.on_disk(helper.file) is None:
            return [place]
        in_helper = self._place(helper)._replace(label="the helper that it comes from")
        is_odd = formats_it and not _USUAL_NAME.fullmatch(str(value))
        return [in_helper, place] if is_odd else [place, in_helper]

    def _key_line(self, rendered: Rendered, path: FieldPath) -> tuple[TemplateLine, int] | None:
        """Marking every key serves all findings with one render, but some charts do not bear it."""
        for keys in (None, frozenset([part for part in path if isinstance(part, str)][-2:])):
            if keys not in self._renders:
                if len(self._renders) > _MOST_NARROW_RENDERS:
                    return None
                self._renders[keys] = MarkedRender(self._invocation, keys)
            marked = self._renders[keys]
            if twin := marked.twin_of(rendered.origin.value, rendered.origin.template, rendered.rank):
                return marked.line_of(twin, path)
        return None

    def _writing_lines(
        self, key_line: TemplateLine, wanted: Wanted, origin: TextOrigin, path: FieldPath
    ) -> list[TemplateLine]:
        """The lines at or under a key that may have written the field, the likeliest first."""
        template = self._templates[key_line.file]
        block = template.block_at(key_line.number)
        if (
            not wanted.below
            and not isinstance(wanted.value, dict | list)
            and template.writes(key_line.number)
        ):
            return [key_line]
        text = origin.document.line_text(origin.document.find(origin.path + path).line)
        if wanted.below and (like := template.line_like(text, block)):
            return [key_line._replace(number=like)]
        writing = [key_line._replace(number=number) for number in block if template.writes(number)]
        return [*writing, key_line] if wanted.below else [key_line, *writing]

    def _in_plain_file(self, file: PurePosixPath, origin: TextOrigin, path: FieldPath) -> list[Location]:
        on_disk = self.layout.on_disk(file)
        manifests = (
            read_text(decode(self._invocation.chart.files[file]), on_disk, "helm").manifests
            if on_disk
            else []
        )
        return [one.origin.locate(path) for one in manifests if id_of(one.body) == id_of(origin.value)][:1]

    def _place(self, line: TemplateLine, is_public: bool = False) -> Location:
        file = self.layout.on_disk(line.file)
        if file is None:
            return self.layout.nearest_on_disk(*line)
        if not line.number:
            return Location(file)
        text = self._templates[line.file].lines[line.number - 1].rstrip()
        start = len(text) - len(text.lstrip(" -"))
        is_shown = is_public and len(text) <= _LONGEST_EXCERPT and not names_credential(text)
        return Location(
            file, line.number, start + 1, len(text) - start, text if is_shown else None, label="the template"
        )

    @cached_property
    def _values(self) -> list[ValuesText]:
        """Those that are files on disk, with the one that wins first."""
        request = self._invocation.request
        texts = []
        for one in reversed((*request.default_values, *request.values)):
            if isinstance(one, ValuesFile) and not is_pipe(one.path):
                texts.append(ValuesText(one.path, one.data))
            elif isinstance(one, ChartFile):
                texts += self._in_chart(PurePosixPath(one.name), (), is_default=False)
        for prefix, folder in self._invocation.chart.subcharts.items():
            if folder / VALUES_YAML not in self._invocation.more_files:
                texts += self._in_chart(folder / VALUES_YAML, prefix, is_default=True)
        return texts

    def _in_chart(self, file: PurePosixPath, prefix: Keys, *, is_default: bool) -> list[ValuesText]:
        on_disk, data = self.layout.on_disk(file), self._invocation.chart.files.get(file)
        return [ValuesText(on_disk, data, prefix, is_default)] if on_disk and data else []

    @cached_property
    def _leaves(self) -> list[Leaf]:
        return leaves_of(self._values)


def _is_to_blame(leaf: Leaf, wanted: Wanted, body: Json, path: FieldPath) -> bool:
    """Otherwise the template is: it misspelt the key, got the value's type wrong, or added to a selector."""
    if wanted.below:
        return True
    is_copied = leaf.value == wanted.value and not isinstance(leaf.value, dict)
    if path == ("metadata", "name"):  # A finding about the whole object points here too.
        return is_copied and not _USUAL_NAME.fullmatch(str(wanted.value))
    schema = _schema_at(body, path)
    if schema is None:
        return False
    if leaf.text.is_default:
        lacks_quotes = schema.get("type") == "string" and not isinstance(wanted.value, str)
        return is_copied and not lacks_quotes and "selector" not in path
    return is_copied or (isinstance(leaf.value, str) and isinstance(wanted.value, str))


def _schema_at(body: Json, path: FieldPath) -> Json | None:
    """None for a field that a built-in kind does not have. Empty where nothing is known."""
    schema = schema_of(NEWEST, body["apiVersion"], body["kind"]) or {}
    for part in path:
        if "properties" in schema and part not in schema["properties"]:
            return None
        schema = dig_map(schema, "items") if isinstance(part, int) else dig_map(schema, "properties", part)
    return schema
