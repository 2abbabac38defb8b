"""Mends a kustomization that lists two definitions of one object, and so does not build."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kube_rehearse.fixing.edits import Edit, Put, Remove, exactly
from kube_rehearse.fixing.proposals import Case, Proposal
from kube_rehearse.manifests.kustomize.tree import Layer
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import dig_list

_CAUTION = "the two definitions are merged, so what only the first one sets is applied too"


def keep_one_resource(case: Case) -> Iterator[Proposal]:
    for layer in (layer for top in case.kustomizations() for layer in _layers(top)):
        seen: list[TextOrigin] = []
        for part in layer.parts:
            if isinstance(part, Layer):
                seen += _resources(part)
                continue
            if case.points_at(part.locate(("metadata", "name"))):
                yield from _proposals(case, layer, part, seen)
            seen.append(part)


def _proposals(case: Case, layer: Layer, later: TextOrigin, seen: list[TextOrigin]) -> Iterator[Proposal]:
    object_id = id_of(later.value)
    earlier = [one for one in seen if id_of(one.value) == object_id]
    if not earlier:
        return
    if any(one in layer.parts and exactly(one.value) == exactly(later.value) for one in earlier):
        dropped: dict[Manifest, list[Edit]] = {Manifest(later.value, later): [Remove(())]}
        yield Proposal(case.finding, f"drop the identical copy of {object_id}", dropped)
        return
    listed = dig_list(layer.settings, "resources")
    for index, entry in enumerate(listed):
        if Path(layer.origin.file).parent.joinpath(str(entry)).resolve() == Path(later.file).resolve():
            edits: list[Edit] = [
                Put(("patches", len(dig_list(layer.settings, "patches"))), {"path": entry}),
                Remove(("resources", index)),
            ]
            summary = f"list {entry} under patches, as it defines {object_id} again"
            proposal = Proposal(
                case.finding, summary, {Manifest(layer.settings, layer.origin): edits}, _CAUTION
            )
            known = {id_of(one.value) for one in seen if one.file != later.file}
            beside = (one for one in layer.parts if isinstance(one, TextOrigin) and one.file == later.file)
            if any(id_of(one.value) not in known for one in beside):
                proposal = replace(
                    proposal, obstacle="that file also holds an object that is defined nowhere else"
                )
            yield proposal


def _layers(layer: Layer) -> Iterator[Layer]:
    yield layer
    for part in layer.parts:
        yield from _layers(part) if isinstance(part, Layer) else ()


def _resources(top: Layer) -> list[TextOrigin]:
    return [part for layer in _layers(top) for part in layer.parts if isinstance(part, TextOrigin)]
