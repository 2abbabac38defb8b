"""An apply that succeeds, and leaves the object different from what its manifest means."""

import json
from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.changes import Change, changes
from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import SECRET
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_map, without
from kube_rehearse.server.catalog import BUILTIN_GROUPS
from kube_rehearse.server.fields import entries
from kube_rehearse_rules.common.explaining import MOST_SPOTS, change_details
from kube_rehearse_rules.common.managers import is_server_side, own_manager
from kube_rehearse_rules.common.previous import PreviousManifests

EXPLANATION = """
    The apply reports success, and the object still differs from what the manifest says.

    A key that leaves a Secret's `stringData` stays in the Secret. The server moves `stringData` into `data`
    when it stores the object, and a later apply removes the key only from `stringData`. So pods go on reading
    the old value. Remove the key from the live Secret once, and write `data` to avoid the problem.

    Helm's client-side upgrade of a custom resource sends only what differs between the old manifest and the
    new. A field that was edited in the cluster therefore keeps its edited value, while in a built-in kind
    Helm would put it back. That is a note.
"""
_STORED = (Action.UPDATE, Action.UNCHANGED)


@rule("change-not-applied", Severity.WARNING, "The object still differs from its manifest.", EXPLANATION)
def change_not_applied(rehearsal: Rehearsal) -> Iterator[Problem]:
    previous = PreviousManifests(rehearsal)
    for step in rehearsal.steps_of(SECRET):
        if step.action in (*_STORED, Action.UNKNOWN) and step.manifest and step.before:
            yield from _keys_left(step, step.manifest.body, previous, own_manager(rehearsal.options))
    if rehearsal.options.profile.keeps_release and rehearsal.before.basis is not Basis.BASE:
        for step in rehearsal.steps:
            if step.id.group not in BUILTIN_GROUPS and step.action in _STORED and step.manifest:
                yield from _drift(step, step.manifest.body, rehearsal)


def _keys_left(step: Step, manifest: Json, previous: PreviousManifests, manager: str) -> Iterator[Problem]:
    extra = {*dig_map(step.after, "data")} - {*dig_map(manifest, "data"), *dig_map(manifest, "stringData")}
    if left := sorted(extra and extra & _last_string_data(step, previous, manager)):
        patch = json.dumps({"data": dict.fromkeys(left)}, separators=(",", ":"))
        yield Problem(
            f"{step.id} keeps {some(left)}, which the manifest drops from stringData",
            f"remove {'it' if len(left) == 1 else 'them'} from the live Secret with this command; "
            "keys that are written under data are removed by the apply itself",
            (Spot(step, ("stringData",)),),
            commands=(kubectl("patch", step.id, "--type=merge", f"--patch={patch}"),),
        )


def _last_string_data(step: Step, previous: PreviousManifests, manager: str) -> set[str]:
    """A server-side apply keeps no manifest, and its managed fields name the keys."""
    own = (entry for entry in entries.read(step.before) if entry.manager == manager)
    applied = (key for entry in own for key in dig_map(entry.fields, "f:stringData"))
    return {*dig_map(previous.of(step.id), "stringData"), *(key.removeprefix("f:") for key in applied)}


def _drift(step: Step, manifest: Json, rehearsal: Rehearsal) -> Iterator[Problem]:
    stated = without(manifest, "apiVersion", "kind", "metadata", "status")
    edited = list(_edited(stated, step.after))
    words = rehearsal.options.profile.words
    if edited and not is_server_side(step, rehearsal.options):
        yield Problem(
            f"{step.id} was edited in {count(len(edited), 'field')}, which Helm does not put back",
            f"put the live value in the chart, or edit it back; or {words.correct_drift}",
            tuple(Spot(step, change.path) for change in edited[:MOST_SPOTS]),
            Severity.NOTE,
            change_details(step, edited, "live -> manifest"),
        )


def _edited(stated: Any, stored: Any) -> Iterator[Change]:
    """A field that only one side has may be a default, or one that the schema prunes."""
    found = changes(stored, stated)
    return (one for one in found if one.old is not None and one.new is not None and one.certain)
