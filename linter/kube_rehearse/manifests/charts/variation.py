"""Renders a chart again where the result may differ, to find the fields that are random or unknown."""

import re
import time
from dataclasses import replace

from kube_rehearse.manifests.charts.attempts import Attempt
from kube_rehearse.manifests.charts.command import HelmFailedError
from kube_rehearse.manifests.charts.stand_ins import StandIns
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import SECRET, id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.values import Json, Unknown, with_value

_CHECKSUM = re.compile("checksum|hash|sha", re.IGNORECASE)


def note_what_varies(rendered: Input, first: Attempt, stand_ins: StandIns) -> None:
    again, other = _again(first), _with_other_stand_ins(first) if stand_ins.keys else first.text
    if again == other == first.text and not stand_ins.keys:
        return
    bodies = [manifest.body for manifest in rendered.manifests]
    twins = [bodies if text == first.text else _twins(bodies, text) for text in (again, other)]
    for index, (manifest, twin, other_twin) in enumerate(zip(rendered.manifests, *twins, strict=True)):
        paths = [change.path for change in changes(twin, manifest.body)]
        body = stand_ins.marked(manifest.body, twin, other_twin) if stand_ins.keys else manifest.body
        for path in paths:
            if rendered.uses_lookup and _may_be_looked_up(body, path):
                body = with_value(body, tuple(map(str, path)), Unknown("generated"))
        manifest = rendered.manifests[index] = Manifest(body, manifest.origin)
        if paths:
            rendered.unstable[manifest] = paths


def _may_be_looked_up(body: Json, path: FieldPath) -> bool:
    """A real upgrade may find a Secret's value and keep it, and then its checksum stays too."""
    if id_of(body).group_kind == SECRET:
        return len(path) == 2 and path[0] in ("data", "stringData")
    return (
        path[:-1] == ("spec", "template", "metadata", "annotations")
        and _CHECKSUM.search(str(path[-1])) is not None
    )


def _again(first: Attempt) -> str:
    invocation = first.invocation
    calls = invocation.calls
    if not (calls.random or calls.clock or calls.key_order):
        return first.text
    if calls.clock:
        time.sleep(1 - time.time() % 1)
    second = replace(invocation, edits=invocation.edits._replace(reverses_keys=calls.key_order))
    try:
        text = second.run()
    except HelmFailedError:  # A random name leads to a `lookup` that has no answer yet.
        return first.text
    if calls.random and text == first.text:
        invocation.remember(text)
        second.remember(text)
    return text


def _with_other_stand_ins(first: Attempt) -> str:
    invocation = first.invocation
    request = invocation.request._replace(skip_schema_validation=True)
    try:
        return replace(invocation, request=request, values=invocation.values.with_numbers()).run()
    except HelmFailedError:  # Then only the fields that show a stand-in are known to depend on one.
        return first.text


def _twins(bodies: list[Json], text: str) -> list[Json]:
    """Each object as the other render has it. Names may be random too, and then the order tells."""
    others = [manifest.body for manifest in read_text(text, "", "helm").manifests]
    by_id = {id_of(body): body for body in others}
    if len(others) == len(bodies) and (len(by_id) < len(others) or by_id.keys() != set(map(id_of, bodies))):
        return others
    return [by_id.get(id_of(body), body) for body in bodies]
