"""Fields that an apply would change and another manager owns."""

from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, holds_unknown
from kube_rehearse.server.fields import sets
from kube_rehearse.server.fields.comparing import compare
from kube_rehearse.server.fields.entries import Entry
from kube_rehearse.server.fields.extraction import Locator, fields_of
from kube_rehearse.server.fields.sets import FieldSet
from kube_rehearse.server.merge import last_applied
from kube_rehearse.server.merge.errors import MergeError


def refusals_for(contested: list[Entry], live: Json, merged: Json, schema: Json) -> list[Refusal]:
    """One for each field of each entry. `hint` is the subresource that the owner wrote through."""
    before, after = Locator(live, schema), Locator(merged, schema)
    refusals = []
    for entry in contested:
        for member in sets.members(entry.fields):
            old, (path, new) = before.find(member)[1], after.find(member)
            message = f"is managed by {entry.manager}"
            refusal = Refusal(
                Reason.CONFLICT, path, message, old, new, party=entry.manager, hint=entry.subresource
            )
            if holds_unknown([old, new]) and not any(change.certain for change in changes(old, new)):
                refusal = refusal.only_if("a value that cannot be seen differs from the live one")
            refusals.append(refusal)
    return refusals


def last_applied_fields(live: Json, schema: Json) -> FieldSet:
    """The fields that still have the value that client-side apply gave them."""
    try:
        manifest = last_applied.read(live)
        if manifest is None or manifest.get("apiVersion") != live.get("apiVersion"):
            return {}
        fields = fields_of(manifest, schema, unique=True)
        written, removed = compare(manifest, live, schema)
    except MergeError:
        return {}
    if isinstance(annotations_of(live)[LAST_APPLIED], Unknown):
        written = {key: node for key, node in written.items() if key != "f:data"}
    return sets.difference(fields, sets.union(written, removed))
