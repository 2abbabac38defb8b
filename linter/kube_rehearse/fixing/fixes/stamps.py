"""Moves a revision stamp from the pod template to the workload's own metadata."""

from collections.abc import Iterator
from dataclasses import replace

from kube_rehearse.fixing.edits import Edit, Put, Remove, applied
from kube_rehearse.fixing.proposals import Case, Proposal, as_written, place_of
from kube_rehearse.model.display import some
from kube_rehearse.model.objects import SERVICE, ObjectId
from kube_rehearse.model.paths import FieldPath, format_path
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import ROLLING_KINDS, TEMPLATE, template_of
from kube_rehearse_rules.common.selector_fields import SELECTOR
from kube_rehearse_rules.common.stamps import Stamp, template_stamps
from kube_rehearse_rules.restarts.revision_churn import revision_churn

_CAUTION = (
    "whatever reads it from the pods, such as a log shipper or the program itself, no longer finds it, "
    "and the pods restart one last time"
)
_SELECTORS_OF_PODS = {
    SERVICE: "selector",
    ("policy", "PodDisruptionBudget"): "selector",
    ("networking.k8s.io", "NetworkPolicy"): "podSelector",
}

_Selectors = dict[tuple[str | None, str], list[ObjectId]]
"""The objects that select pods by a label, by namespace and label."""


def move_stamps(case: Case) -> Iterator[Proposal]:
    for step, manifest, stamps in _stamped(case):
        own = case.finding._replace(
            object=step.id,
            field=case.finding.field if step.id == case.finding.object else format_path(stamps[0].path),
            locations=tuple(place_of(step, manifest, stamp.path) for stamp in reversed(stamps)),
        )
        obstacles = (
            _obstacle(stamp, step, manifest.body, case.once(_selectors_by_label)) for stamp in stamps
        )
        summary = f"move {some(reversed(stamps))} to the workload's own metadata"
        edits = {manifest: _edits(stamps, step, manifest)}
        yield Proposal(own, summary, edits, _CAUTION, next(filter(None, obstacles), ""))


def _stamped(case: Case) -> Iterator[tuple[Step, Manifest, list[Stamp]]]:
    """With no state, one finding covers every workload that has the stamp, and points at only a few."""
    shared: set[str] = set()
    for step, manifest in case.steps:
        possible = _possible_stamps(step)
        if stamps := [one for one in possible if case.points_at(place_of(step, manifest, one.path))]:
            yield step, manifest, stamps
            shared.update(map(str, stamps) if step.before is None else ())
    for step in case.rehearsal.steps_of(*ROLLING_KINDS) if shared else ():
        if step.manifest and step.before is None and step.id != case.finding.object:
            stamps = [stamp for stamp in _possible_stamps(step) if str(stamp) in shared]
            if stamps and any(revision_churn.check(replace(case.rehearsal, steps=[step]))):
                yield step, step.manifest, stamps


def _possible_stamps(step: Step) -> Iterator[Stamp]:
    """Any annotation may be one, if its value changes as a random one does."""
    stamps = {stamp.path: stamp for stamp in template_stamps(step.after)}
    holder = (*TEMPLATE, "metadata", "annotations")
    for name in dig_map(step.after, *holder) if step.before else ():
        stamps.setdefault((*holder, name), Stamp((*holder, name), "annotation", name, ""))
    # Removing an item moves those after it, so the last goes first.
    return reversed(stamps.values())


def _new_home(stamp: Stamp) -> FieldPath:
    return "metadata", "labels" if stamp.place == "label" else "annotations", stamp.name


def _edits(stamps: list[Stamp], step: Step, manifest: Manifest) -> list[Edit]:
    body = manifest.body
    edits: list[Edit] = [Put(_new_home(stamp), dig(step.after, *stamp.path)) for stamp in reversed(stamps)]
    for stamp in stamps:
        stored = stamp.path[:-1] if stamp.place == "env" else stamp.path
        path = as_written(step, manifest, stored)
        if len(path) == len(stored):
            # To drop a whole mapping would also clear what others have put in the live one.
            is_last = len(dig(body, *path[:-1])) == 1 and (
                len(dig(step.after, *stored[:-1])) == len(dig(manifest.body, *path[:-1]))
            )
            removal = Remove(path[:-1] if is_last else path)
            edits.append(removal)
            body = applied(body, removal)
    return edits


def _obstacle(stamp: Stamp, step: Step, body: Json, selectors: _Selectors) -> str:
    if dig(body, *_new_home(stamp)) not in (None, dig(step.after, *stamp.path)):
        return f"the workload's own metadata has {stamp.name} with another value"
    if f"metadata.{stamp.place}s['{stamp.name}']" in str(template_of(step.after)):
        return f"the pods read {stamp} through the downward API"
    is_own = stamp.name in dig_map(step.after, *SELECTOR, "matchLabels")
    users = selectors.get((step.id.namespace, stamp.name), [])
    if stamp.place == "label" and (is_own or users):
        return f"{'its own selector' if is_own else some(users)} selects pods by {stamp}"
    return ""


def _selectors_by_label(rehearsal: Rehearsal) -> _Selectors:
    found: _Selectors = {}
    for kind, field in _SELECTORS_OF_PODS.items():
        for object_id, body in rehearsal.after.of_kind(kind).items():
            selector = dig_map(body, "spec", field)
            terms = [dig_text(term, "key") for term in dig_maps(selector, "matchExpressions")]
            for label in selector if kind == SERVICE else {*dig_map(selector, "matchLabels"), *terms}:
                found.setdefault((object_id.namespace, label), []).append(object_id)
    return found
