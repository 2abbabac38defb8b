"""How applies and updates change who owns what."""

from collections.abc import Callable
from functools import reduce

from kube_rehearse.model.objects import CRD, LAST_APPLIED, Resource, annotations_of
from kube_rehearse.model.refusals import Cause, Force, Reason, Refusal
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, with_value, without
from kube_rehearse.server.builtin.metadata import ANNOTATIONS_LIMIT
from kube_rehearse.server.context import Context
from kube_rehearse.server.fields import conflicts, entries, sets
from kube_rehearse.server.fields.comparing import Comparison, compare
from kube_rehearse.server.fields.entries import APPLY, UPDATE, Entry
from kube_rehearse.server.fields.extraction import fields_of, fitted
from kube_rehearse.server.fields.fieldless import without_stray_fields
from kube_rehearse.server.fields.merging import merge, prune
from kube_rehearse.server.fields.nulls import refuse_nulls
from kube_rehearse.server.fields.shapes import blank
from kube_rehearse.server.merge import go_json, last_applied
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse.server.merge.json_merge import without_nulls
from kube_rehearse.server.verdicts import HIDDEN_VALUE

KUBECTL = "kubectl"
"""The one manager that the server helps to move from client-side apply."""
BEFORE_FIRST_APPLY = "before-first-apply"
OWNERS_UNSEEN = "the state does not show who manages the fields"
_TAKE_A_BETTER_DUMP = (
    "field conflicts and removed fields, as the state has no managedFields: "
    "dump it with --show-managed-fields, or use `kubectl rehearse snapshot`"
)


def is_tracked(body: Json) -> bool:
    return bool(dig(body, "metadata", "managedFields"))


def owners_unseen(live: Json | None, state: ClusterState) -> bool:
    """Whether the object's managed fields may have been left out, as `kubectl get` does by default."""
    if live is None or is_tracked(live) or state.basis is not Basis.SNAPSHOT or state.served is not None:
        return False
    samples = (body for kind in state.table.group_kinds() for body in state.table.sample_of(kind).values())
    return not (state.complete and any(entry.time for body in samples for entry in entries.read(body)))


def apply(
    live: Json | None, manifest: Json, manager: str, schema: Json | None, context: Context, *, force: bool
) -> tuple[Json | None, list[Refusal]]:
    """The merged object, unless it is certainly refused. Decoding is left to find undeclared fields."""
    if dig(manifest, "metadata", "managedFields") is not None:
        message = "must not be set in a server-side apply"
        return None, [Refusal(Reason.INVALID, ("metadata", "managedFields"), message)]
    try:
        merged, refusals = _apply(live, manifest, manager, schema or {}, context, force=force)
    except MergeError as error:
        is_unknown = isinstance(dig(manifest, *error.refusal.path), Unknown)
        return None, [error.refusal.only_if(HIDDEN_VALUE) if is_unknown else error.refusal]
    if any(refusal.force is Force.CERTAIN for refusal in refusals):
        return None, refusals
    if schema and context.resource.crd:
        refusals += refuse_nulls(merged, manifest, schema)
    elif context.resource.group_kind == CRD:
        merged = without_stray_fields(merged)
    return _keep_last_applied_current(merged, manifest) if manager == KUBECTL else merged, refusals


def _apply(
    live: Json | None, manifest: Json, manager: str, schema: Json, context: Context, *, force: bool
) -> tuple[Json, list[Refusal]]:
    resource = context.resource
    applier = Entry(manager, APPLY, resource.api_version, fields_of(manifest, schema, unique=True))
    if live is None:
        applier = applier._replace(fields=entries.ownable(applier.fields, resource))
        return entries.write(manifest, [applier]), _refusals_to_create(manifest, context)
    unseen = owners_unseen(live, context.state)
    owners = _entries_of(live, schema, resource) or _presumed(live, manager, schema, resource, unseen)
    merged, contested = _apply_over(entries.write(live, []), owners, manifest, applier, schema, resource)
    if contested and manager == KUBECTL and not force:
        waived = conflicts.last_applied_fields(live, schema)
        contested = [entry._replace(fields=sets.difference(entry.fields, waived)) for entry in contested]
    refusals = [] if force else conflicts.refusals_for(contested, live, merged, schema)
    if not unseen:
        return merged, refusals
    if any(entry.fields for entry in owners):
        context.unchecked(_TAKE_A_BETTER_DUMP, context.id)
    message = "may be managed by someone else"
    doubts = [
        refusal._replace(message=message, party="", force=Force.CERTAIN, cause=Cause.OWNERS_UNSEEN)
        for refusal in refusals
    ]
    return entries.write(merged, []), [doubt.only_if(OWNERS_UNSEEN) for doubt in doubts]


def record_update(old: Json | None, new: Json, manager: str, schema: Json | None, context: Context) -> Json:
    """`new` with its managed fields: a create, PUT or patch takes every field that it changes."""
    schema, resource = schema or {}, context.resource
    if dig(new, "metadata", "managedFields") == [{}]:
        return entries.write(new, [])
    owners = _entries_of(new, schema, resource) or _entries_of(old, schema, resource)
    if old is not None and not owners:
        return new
    # Go leaves an empty map of a built-in kind out, such as a Secret's `data: {}`.
    sent = without(new, "data") if new.get("data") == {} and resource.crd is None else new
    try:
        changed = compare(entries.write(old or blank(schema), []), entries.write(sent, []), schema)
    except MergeError:
        return entries.write(new, [])
    updater = Entry(manager, UPDATE, resource.api_version, entries.ownable(changed.written, resource))
    owners = _dispossess(owners, changed, resource)[0]
    kept = [entry.fields for entry in owners if entry.is_same_owner(updater)]
    updater = updater._replace(fields=reduce(sets.union, kept, updater.fields))
    return entries.write(new, [*(entry for entry in owners if not entry.is_same_owner(updater)), updater])


def absorb(
    live: Json, is_absorbed: Callable[[str], bool], manager: str, *, applies_too: bool = False
) -> Json:
    """Join some managers' Update entries to one manager's Apply entry; `live` itself if there are none."""
    owners = entries.read(live)
    heir = Entry(manager, APPLY, "", {})
    own = [entry for entry in owners if heir.is_same_owner(entry)]
    absorbed = [
        entry
        for entry in owners
        if (applies_too or entry.operation == UPDATE)
        and not entry.subresource
        and entry not in own
        and is_absorbed(entry.manager)
    ]
    if not absorbed:
        return live
    joined = own + absorbed
    version = joined[0].api_version
    fields = reduce(sets.union, (entry.fields for entry in joined if entry.api_version == version))
    others = [entry for entry in owners if entry not in joined]
    return entries.write(live, [heir._replace(api_version=version, fields=fields), *others])


def _refusals_to_create(manifest: Json, context: Context) -> list[Refusal]:
    if not dig(manifest, "metadata", "uid") or not context.state.lacks(context.id):
        return []
    return [Refusal(Reason.INVALID, ("metadata", "uid"), "names an object that does not exist; leave it out")]


def _entries_of(body: Json | None, schema: Json, resource: Resource) -> list[Entry]:
    owners = entries.read(body)
    if resource.crd is None:
        return owners
    current = (entry for entry in owners if entries.is_current(entry, resource))
    return [entry._replace(fields=fitted(entry.fields, schema)) for entry in current]


def _presumed(live: Json, manager: str, schema: Json, resource: Resource, unseen: bool) -> list[Entry]:
    """The owners of an object that names none. If they are just unseen, last-applied shows kubectl's part."""
    # Go sends some unset fields as null, such as a Role's rules. Nobody owns those.
    written = without_nulls(live) if resource.is_builtin else live
    fields = entries.ownable(compare(blank(schema), written, schema).written, resource)
    own = conflicts.last_applied_fields(live, schema) if unseen and manager == KUBECTL else {}
    if own:
        fields = sets.difference(fields, _with_ancestors(own))
    return [
        Entry(BEFORE_FIRST_APPLY, UPDATE, resource.api_version, fields),
        Entry(manager, APPLY, resource.api_version, entries.ownable(own, resource)),
    ]


def _with_ancestors(fields: sets.FieldSet) -> sets.FieldSet:
    return {key: sets.including_itself(_with_ancestors(node)) for key, node in fields.items()}


def _apply_over(
    live: Json, owners: list[Entry], manifest: Json, applier: Entry, schema: Json, resource: Resource
) -> tuple[Json, list[Entry]]:
    """The object as a forced apply leaves it, and what each other manager loses to the applier."""
    others = [entry for entry in owners if not applier.is_same_owner(entry)]
    merged, owned = merge(live, manifest, schema), entries.ownable(applier.fields, resource)
    for last in owners:
        if applier.is_same_owner(last) and last.fields != owned:
            held = (entries.in_any_version(entry.fields, entry, resource) for entry in others)
            before = entries.in_any_version(last.fields, last, resource)
            merged = prune(merged, before, reduce(sets.union, held, applier.fields), schema)
    contested: list[Entry] = []
    if others:
        others, contested = _dispossess(others, compare(live, merged, schema), resource)
    return entries.write(merged, [applier._replace(fields=owned), *others]), contested


def _dispossess(
    owners: list[Entry], changed: Comparison, resource: Resource
) -> tuple[list[Entry], list[Entry]]:
    """Each entry less what a write changes or removes; and, of each, the part that it changes."""
    written, removed = (entries.ownable(fields, resource) for fields in changed)
    touched = sets.union(written, removed)
    left, contested = [], []
    for entry in owners:
        lost = entries.in_any_version(touched, entry, resource)
        left.append(entry._replace(fields=sets.difference(entry.fields, lost)))
        if taken := sets.intersection(entries.in_any_version(entry.fields, entry, resource), written):
            contested.append(entry._replace(fields=taken))
    return left, contested


def _keep_last_applied_current(merged: Json, manifest: Json) -> Json:
    """The server rewrites an existing annotation, and drops it where it would not fit."""
    if not annotations_of(merged).get(LAST_APPLIED):
        return merged
    if LAST_APPLIED in annotations_of(manifest) or dig_map(manifest, "metadata").get("annotations") == {}:
        _, text = last_applied.stamped(manifest)
    else:
        text = go_json.encode(manifest) + "\n"
    annotations = {**annotations_of(merged), LAST_APPLIED: text}
    size = sum(len(f"{key}{value}".encode(errors="replace")) for key, value in annotations.items())
    if size > ANNOTATIONS_LIMIT:
        annotations = without(annotations, LAST_APPLIED)
    return with_value(merged, ("metadata", "annotations"), annotations)
